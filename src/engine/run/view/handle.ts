import type { RunView } from './run-view';

/** A run whose engine is in this process. */
export interface RunHandle {
  run: string;
  view: () => RunView;
  /** Gives the function that stops listening. */
  onChange: (listener: () => void) => () => void;
  /** Halts the run: agents in flight are stopped, and their worktrees are kept. */
  cancel: () => void;
  /** For a process that is going away: the agents go on, and a resume adopts them. */
  detach: () => void;
  /** Resolves when the run has succeeded or halted, and has given up the lock. */
  finished: Promise<RunView>;
}
