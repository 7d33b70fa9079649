import { diagnostic } from '../../../base/diagnostic';
import { taskLabel } from '../../../base/words';
import type { Section } from './section';

export const isCancelled = (status: string) => /^\W*cancell?ed\b/i.test(status);

export const cancelledTask = ({ id, heading }: Pick<Section, 'id' | 'heading'>) =>
  diagnostic('cancelled-task', heading, `${taskLabel(id)} is cancelled, so it will not run.`);
