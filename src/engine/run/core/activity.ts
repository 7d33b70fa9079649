import type { CheckId } from './checks';
import type { Event, Verified } from './events';
import type { RunSpec } from './spec';
import type { Conflict, Failure, TaskState, Work } from './task';

/** What a person can ask of one task. */
export type TaskCommand =
  | { kind: 'tell'; task: string; text: string }
  | { kind: 'land-with'; task: string; with: string }
  | { kind: 'accept' | 'retry' | 'stop' | 'skip'; task: string };

export type Command = TaskCommand | { kind: 'pause' };

/** A changed plan or config that the user has approved. `planCopy` lies in the run's folder. */
export interface Amendment {
  kind: 'amend';
  spec: RunSpec;
  planCopy: string;
}

export type Steering = Command | Amendment;

/** A command in a run's inbox. Its id is logged with its effect, so that it takes effect once. */
export type Sent = Steering & { id: string };

/** A turn, a review, or the collecting of an accepted worktree. A task has one at a time. */
export interface Step {
  kind: 'turn' | 'review' | 'accept';
  slot: number;
  costUSD: number | null;
  /** Whether it has been asked to stop. */
  interrupted: boolean;
}

/** Work as it would land: `commits` are on top of `onto`, and end at `tip`. */
export interface Rebased {
  kind: 'rebased';
  onto: string;
  tip: string;
  commits: string[];
  /** For a task's group, those of the commits that each task made. */
  parts?: Rebased[];
}

export type Stage =
  | { kind: 'rebasing' }
  /**
   * `failures` belong to the first check in `due`, which is rerun to find out whether the check is
   * flaky, the base is broken or the task is at fault.
   */
  | { kind: 'checking'; rebased: Rebased; due: CheckId<'rebased'>[]; failures: Failure[] }
  | { kind: 'passed'; rebased: Rebased }
  /** This is logged only once everything ahead has landed, since the cause may lie there. */
  | { kind: 'rejected'; problem: Failure | Conflict; task: TaskState | null };

/** Work in the queue to a branch, built on that branch's tip plus the candidates ahead of it. */
export interface Candidate {
  /**
   * A task, or a group that lands together, in order. Empty for the whole run on its way into its
   * base branch, and for the base itself when it is checked at the start.
   */
  tasks: TaskState[];
  /** The candidate that it is built on. Null for the branch's tip. */
  after: Candidate | null;
  stage: Stage;
  /**
   * The commands that it had to pass when it was queued. An amendment may have changed them since.
   */
  judgedBy: { verify: string | undefined; own: string[] };
  /** The slot of the check that is running, if one is. */
  slot: number | null;
  /** When its checks ran. */
  verified?: Verified;
  /** The checks that failed once and then passed. */
  flaky: CheckId[];
  /** Whether it is being landed or rejected, which cannot be stopped. */
  leaving: boolean;
  /** Whether it has left the queue, and its rebase or check is being stopped. */
  dropped: boolean;
}

/** The base branch and the feature branch, as a merge found them. */
export interface Tips {
  base: string;
  branch: string;
  /** Whether the base already contains the feature branch. */
  hasBranch: boolean;
  /** Whether an earlier process moved the base, and ended before it had logged the merge. */
  isHalfMoved: boolean;
}

export interface Merge {
  tips: Tips | 'unread' | 'reading';
  /** What was merged, or the problem that prevented it. */
  end: Rebased | Failure | Conflict | null;
}

/** The work that this process has in flight. It is not logged, so a resume starts with none. */
export interface Activity {
  working: Map<string, Step>;
  /** Head first. A dropped candidate stays until its work has stopped. */
  queue: Candidate[];
  /** For each `verdictKey` that has run, its latest failure, or null if it has ever passed. */
  verdicts: Map<string, Failure | null>;
  finalReview: Step | null;
  /** The slot of each task whose worktree is being set up in advance. Its first turn keeps that slot. */
  prepared: Map<string, number>;
  /** From the inbox, oldest first. */
  commands: Sent[];
  /** Whether the base has been queued to be checked. */
  hasQueuedBase: boolean;
  /** Set when this process merges the run into its base, instead of running tasks. */
  merge: Merge | null;
  /** In milliseconds. */
  now: number;
  cancelled: boolean;
  /** Why the engine itself cannot continue. */
  error: string | null;
}

/** What a turn starts on: the best version that exists of each task that it depends on. */
export interface Base {
  /** The branch's tip, or a commit in the landing queue. */
  sha: string;
  /** The unlanded tasks that this commit holds. */
  queued: string[];
  /** What is to be put on top of it, in order: a task's finished work, or else its draft. */
  borrowed: { task: TaskState; work: Work | null }[];
}

export type Action =
  | { kind: 'record'; event: Event }
  | { kind: 'start'; task: TaskState; slot: number; base: Base }
  | { kind: 'review' | 'prepare'; task: TaskState; slot: number }
  | { kind: 'adopt' | 'accept'; task: TaskState }
  | { kind: 'interrupt'; step: Step }
  | { kind: 'enqueue'; tasks: TaskState[]; after: Candidate | null; stage?: Stage }
  | { kind: 'check'; candidate: Candidate; check: CheckId<'rebased'>; sha: string; slot: number }
  | { kind: 'land'; candidate: Candidate; rebased: Rebased }
  | { kind: 'reject'; candidate: Candidate; stage: Stage & { kind: 'rejected' } }
  | { kind: 'final-review' }
  | { kind: 'drop'; candidate: Candidate }
  | { kind: 'read-tips' }
  | { kind: 'end-merge' }
  | { kind: 'finish'; outcome: 'halted' | 'succeeded' };

export const idleActivity = (): Activity => ({
  working: new Map(),
  queue: [],
  verdicts: new Map(),
  finalReview: null,
  prepared: new Map(),
  commands: [],
  hasQueuedBase: false,
  merge: null,
  now: 0,
  cancelled: false,
  error: null,
});

export const record = (event: Event): Action => ({ kind: 'record', event });

export const isQueued = ({ queue }: Activity, task: TaskState) =>
  queue.some((candidate) => candidate.tasks.includes(task));

export const isInFlight = (activity: Activity, task: TaskState) =>
  activity.working.has(task.task.id) || isQueued(activity, task);

export const slotsOf = ({ working }: Activity, kind: Step['kind']) =>
  [...working.values()].flatMap((work) => (work.kind === kind ? work.slot : []));

export function lowestFree(taken: (number | null)[], from = 0): number {
  let slot = from;
  while (taken.includes(slot)) slot += 1;
  return slot;
}
