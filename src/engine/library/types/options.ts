import type { Mode } from './plan';
import type { Overrides, Proposal } from './proposal';
import type { Command, RunView } from './run';

export interface FollowOptions {
  onChange?: (view: RunView) => void;
  /** Aborting it cancels the run. */
  signal?: AbortSignal;
}

export interface SchedulerOptions extends FollowOptions {
  /** The plan's path. */
  plan: string;
  /** A path in the repository to run in, for a plan that lies in none. */
  cwd?: string;
  overrides?: Overrides;
  /** The one gate. Nothing is created unless this gives true. */
  approve: (proposal: Proposal) => boolean | Promise<boolean>;
}

export interface RunAddress {
  /** A path in the repository. The current folder unless given. */
  cwd?: string;
  /** The run's id. The latest run unless given. */
  run?: string;
}

export interface MergeOptions extends RunAddress {
  /** Aborting it stops `verify`, and nothing is merged. */
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
}

export interface ListOptions extends Pick<RunAddress, 'cwd'> {
  /** Hears of each run that is left out because its log cannot be read. */
  onDamaged?: (error: unknown) => void;
}

export interface ResumeOptions extends RunAddress, FollowOptions {
  /** Failed or conflicting tasks to run again, on the new tip. */
  retry?: string[];
  /** Interrupted tasks to start clean, with their work saved. */
  confirmInterrupted?: string[];
  /** Interrupted or failed tasks that carry on, with their session and their files. */
  goOn?: string[];
  /** Land what the confirmed tasks left, rather than start them clean. */
  keepPartial?: boolean;
  /**
   * Asked only if the plan or the config changed, and the resume is refused unless it gives true.
   * `mismatched` are the landed tasks that the plan no longer holds with the same id and text.
   */
  approve?: (changed: Proposal, landed: { mismatched: string[] }) => boolean | Promise<boolean>;
}

export interface SteerOptions extends RunAddress, FollowOptions {
  commands: Command[];
  /** Asked only if the run must be resumed, and its plan or config has changed. */
  approve?: (changed: Proposal) => boolean | Promise<boolean>;
}

export interface AmendOptions extends RunAddress, FollowOptions {
  /** `ignored` are the edits to tasks that have started. Nothing changes unless this gives true. */
  approve: (
    changed: Proposal,
    how: { changes: string[]; ignored: string[] },
  ) => boolean | Promise<boolean>;
}

export interface ConcurrencyLimits {
  maxParallelSubagents: number;
  providerRateLimitConcurrency?: number;
  /** The tasks that are left to run. */
  taskCount: number;
  /** `graph` unless given. */
  mode?: Mode;
}
