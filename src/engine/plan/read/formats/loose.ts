import { slice } from '../../../base/text';
import type { Document } from '../markdown/document';
import { wholeWord } from '../patterns';
import { BACKGROUND_WORDS, CHECKING_WORDS, WORK_WORDS } from '../vocabulary';

// What the formats share whose tasks are not called tasks.

/** Under an Execution Mode block that lists no tasks, the whole plan or each workstream is the task. */
export const allowsLooseTasks = ({ source, executionMode }: Document) =>
  !executionMode || /\btasks *:/.test(slice(source, executionMode.yaml));

const WORK = new RegExp(wholeWord(WORK_WORDS), 'i');
const BACKGROUND = new RegExp(wholeWord([...BACKGROUND_WORDS, ...CHECKING_WORDS]), 'i');

/** "Design decisions" and "Verification steps" number their parts too, which are not the work. */
export const isBackgroundTitle = (title: string) => BACKGROUND.test(title);

export const isWorkTitle = (title: string) => WORK.test(title) && !isBackgroundTitle(title);
