import type { EventOf } from './events';

export type RunStatus = 'running' | 'succeeded' | 'halted';

export type TaskStatus =
  | 'pending'
  | 'running'
  | 'completed'
  | 'merged'
  | 'failed'
  | 'conflict'
  | 'interrupted'
  | 'waiting'
  | 'skipped';

export type { ErrorType } from './events.generated';

/** `error`: the engine itself could not go on, as on a full disk. `crashed`: it died. */
export type HaltReason = EventOf<'run.halting'>['reason'] | 'crashed';

export interface PullRequest {
  workstream: string | null;
  head: string;
  base: string;
  url: string;
}
