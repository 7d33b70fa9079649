import { existsSync } from 'node:fs';
import { readPlanFile } from '../../plan/disk/plan-file';
import { hashOf } from '../core/names';
import type { RunView } from './run-view';

/** Whether the plan on disk is no longer the one that the run executes. */
export const hasEdits = ({ spec }: RunView) =>
  existsSync(spec.planFile) && hashOf(readPlanFile(spec.planFile)) !== spec.planHash;
