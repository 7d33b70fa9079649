export type RunStatus = 'running' | 'succeeded' | 'halted';

export type TaskStatus =
  | 'pending'
  | 'running'
  | 'completed'
  | 'merged'
  | 'failed'
  | 'conflict'
  | 'interrupted'
  | 'skipped';

export type ErrorType =
  | 'timeout'
  | 'no_commits'
  | 'ancestry_violation'
  | 'budget_exceeded'
  | 'crash'
  | 'setup_failed'
  | 'verify_failed'
  | 'isolation_failed'
  | 'out_of_scope'
  | 'other';

/** `error`: the engine itself could not go on, as on a full disk. `crashed`: it died. */
export type HaltReason = 'failure' | 'conflict' | 'budget' | 'cancelled' | 'error' | 'crashed';

export interface PullRequest {
  workstream: string | null;
  head: string;
  base: string;
  url: string;
}
