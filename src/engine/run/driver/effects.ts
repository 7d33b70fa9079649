import type { MergeConflict } from '../../git/replay';
import type { JobProgress, JobStatus } from '../../jobs/job';
import type { JobSite } from '../context/jobs';
import type { Action, Activity, Base, Rebased, Tips } from '../core/activity';
import type { CheckId } from '../core/checks';
import type { Carry, Event, EventOf, Finding, Move } from '../core/events';
import type { RunState } from '../core/state';
import type { Conflict, Failure, TaskState, Work } from '../core/task';

/** The run's event log, and the state that it folds to. */
export interface Log {
  state: RunState;
  /** If this throws, nothing has happened. */
  record(event: Event): void;
  /** Like `record`, but if the log cannot be written, the event is still applied to the state. */
  recordOrRemember(event: Event): void;
}

export interface Launch {
  slot: number;
  capUSD: number | null;
}

export interface AgentControls {
  signal: AbortSignal;
  onProgress: (progress: JobProgress) => void;
}

/** Every side effect that the loop can perform. The simulator replaces them with fakes. */
export interface Effects {
  now(): number;
  /** Names the full disk, if one is full. */
  fullDisk(): string | null;
  hideSecrets(text: string): string;
  /** Hides the credentials in a person's message. The agent still gets them, unless the engine restarts. */
  hideInMessage(text: string): string;

  /** Where the task's next turn is to run, and whether that worktree can be moved to a new base. */
  placeFor(task: TaskState, base: Base): { folder: string; canMove: boolean };
  /** Builds a commit that adds the borrowed work and drafts to `base.sha`. */
  borrow(base: Base): Promise<Pick<EventOf<'task.borrowed'>, 'base_sha' | 'drafts'>>;
  /** Commits all that the task has done so far, without changing its worktree. */
  setAside(task: TaskState, from: Carry): Promise<Work>;
  /** Tells each running job what it may spend if this process dies. */
  shareBudget(shares: [TaskState, number][]): void;
  /** Begins to set up the worktree of a task that cannot start yet. Nothing waits for it. */
  prepareWorktree(task: TaskState, slot: number): void;
  /** Returns the conflicts that a rebase has marked in the files. Throws a `TaskFailure` if set-up fails. */
  openWorktree(task: TaskState, site: JobSite): Promise<MergeConflict | null>;
  /**
   * Runs the task's turn or review to its end. With no `launch`, it adopts the running one. It
   * throws a `TaskFailure` or `Stopped` only if the agent was never started.
   */
  runAgent(task: TaskState, launch: Launch | null, controls: AgentControls): Promise<JobStatus>;
  /** Like `runAgent`, for the final review. */
  runFinalReview(launch: Launch | null, controls: AgentControls): Promise<JobStatus>;
  /** For each finding, the task that wrote its line or file on the branch. */
  ownersOf(findings: Finding[]): Promise<(string | null)[]>;
  collect(
    task: TaskState,
    checks: CheckId<'collecting'>[],
    message?: string,
  ): Promise<Work | Failure | Conflict>;

  /** Rebases a task on `ahead`, or with none on the feature branch. */
  rebase(task: TaskState, ahead: string | null): Promise<Rebased | Conflict>;
  check(action: Action & { kind: 'check' }, signal: AbortSignal): Promise<Failure | null>;
  /**
   * Prepares a conflict for a person, and returns its report's path. `task` is null for a conflict
   * with the base branch.
   */
  presentConflict(task: TaskState | null, conflict: Conflict): Promise<string>;
  /** Calls `announce` just before the branch moves. Returns false if someone else moved it first. */
  moveBranch(from: string, to: string, announce: () => void): Promise<boolean>;
  /** Begins to free a landed task's worktree. */
  release(task: TaskState): void;

  /** Builds the commits for one of the last steps of a successful run. Null if there is nothing to do. */
  finalMove(step: 'order' | 'tick'): Promise<Move | null>;
  /** Publishes, cleans up and writes the report. A resume may repeat it. */
  finish(outcome: 'halted' | 'succeeded'): Promise<void>;

  readTips(): Promise<Tips>;
  rebaseOnBase(tips: Tips, checks: CheckId<'collecting'>[]): Promise<Rebased | Conflict>;
  /** Like `moveBranch`, for the base and the feature branch. Returns the tasks' new commits, or null. */
  moveBoth(
    tips: Tips,
    to: string,
    announce: () => void,
  ): Promise<EventOf<'run.merged'>['commits'] | null>;
}

/** What the loop gives to the steps that it performs. */
export interface Driver {
  state: RunState;
  activity: Activity;
  effects: Effects;
  record: (event: Event) => void;
  /** Decides again once the operation has ended. If it throws, there is no result and the run halts. */
  track: <T>(operation: Promise<T>, onDone: (result: T | undefined) => void) => void;
}
