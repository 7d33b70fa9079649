import type { RunSpec } from './spec';

/** What a person can ask of one task. */
export type TaskCommand =
  | { kind: 'tell'; task: string; text: string }
  | { kind: 'accept' | 'retry' | 'stop' | 'skip'; task: string };

export type Command = TaskCommand | { kind: 'pause' };

/** A changed plan or config that the user has approved. `planCopy` lies in the run's folder. */
export interface Amendment {
  kind: 'amend';
  spec: RunSpec;
  planCopy: string;
}

/** A command in a run's inbox. Its id is logged with its effect, so that it takes effect once. */
export type Sent = (Command | Amendment) & { id: string };
