import type { IndexStage } from '../core/events';

/** A task's clash with what has landed, laid out for review. */
export interface Conflict {
  run: string;
  task: ConflictSide;
  /** The landed tasks that changed the same paths. */
  against: ConflictSide[];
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
  /** It was marked as resolved. What the file holds never decides this. */
  resolved: boolean;
}

/** `edited` takes the output as it is now; the others take one side whole, even a deletion. */
export type Resolution = 'edited' | 'landed' | 'task';
