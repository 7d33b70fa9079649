import type { IndexStage } from '../core/events';

/** Stands for a task's id in a conflict of the whole branch with its base. */
export const BASE_CONFLICT = '_base';

/** A task's clash with what has landed, or the branch's with its base, laid out for review. */
export interface ConflictView {
  run: string;
  task: ConflictSide;
  /** The landed tasks that changed the same paths. */
  against: ConflictSide[];
  /** In a conflict with the base: the branch that each side of a file comes from. */
  branches?: { landed: string; task: string };
  report: string;
  /** The task's kept worktree, where the resolution is made. */
  worktree: string;
  files: ConflictFile[];
}

export interface ConflictSide {
  id: string;
  name: string;
}

export interface ConflictFile {
  /** Repository-relative. */
  path: string;
  binary: boolean;
  stages: IndexStage[];
  /** Files holding each version. Null where that side does not have the path. */
  base: string | null;
  landed: string | null;
  task: string | null;
  /** The path in the kept worktree. */
  output: string;
  /** It was marked as resolved, and `dropped` is 0. Having no markers is not enough. */
  resolved: boolean;
  /**
   * How many places still have the base's text without the user's consent. It is 0 until the file
   * is staged.
   */
  dropped: number;
}

/**
 * `edited` takes the output as it is now, and `dropping-edits` does so even where it has neither
 * task's edits. The others take one side whole, even a deletion.
 */
export type Resolution = 'edited' | 'dropping-edits' | 'landed' | 'task';
