import { mergeRun as merge } from '../run/operations/merge';
import type { MergeOptions } from './types/options';
import type { MergeResult } from './types/run';

/** Merges a finished run into its base branch. After a conflict is resolved, call it again. */
export const mergeRun = ({ cwd, run, ...options }: MergeOptions = {}): Promise<MergeResult> =>
  merge(cwd ?? process.cwd(), run, options);
