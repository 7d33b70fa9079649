import type { Sent } from './command';
import type { Event } from './events';
import type { TaskState } from './state';

/** A turn, a review, or the collecting of an accepted task. A task has one at a time. */
export interface Work {
  kind: 'turn' | 'review' | 'accept';
  slot: number;
  costUSD: number | null;
  /** It has been asked to stop. */
  interrupted: boolean;
}

/** A completed task in the queue to the branch, built on the tip plus those ahead of it. */
export interface Candidate {
  task: TaskState;
  /** The one that it is built on. Null for the branch's tip. */
  after: Candidate | null;
  /** `rejected` is logged only once all ahead of it have landed, since the fault may be theirs. */
  phase: 'rebasing' | 'rebased' | 'verifying' | 'passed' | 'rejected';
  /** The branch as it would be with this task. */
  sha: string | null;
  /** Of `verify`. */
  slot: number | null;
  /** Its landing or its rejection is under way, and cannot be stopped. */
  leaving: boolean;
  /** It is out of the queue, and its work in flight is being stopped. */
  dropped: boolean;
}

/** The work that this process has in flight. It is not logged, so a resume starts with none. */
export interface Activity {
  working: Map<string, Work>;
  /** Head first. A dropped candidate stays until its work has stopped. */
  queue: Candidate[];
  /** The slot of each task whose worktree is being set up ahead. Its first turn keeps that slot. */
  prepared: Map<string, number>;
  /** From the inbox, oldest first. */
  commands: Sent[];
  /** In milliseconds. */
  now: number;
  cancelled: boolean;
  /** Why the engine itself cannot go on. */
  error: string | null;
}

/** The work of unlanded tasks that an early start builds on. */
export interface EarlyBase {
  sha: string;
  tasks: string[];
}

export type Action =
  | { kind: 'record'; event: Event }
  | { kind: 'start'; task: TaskState; slot: number; early: EarlyBase | null }
  | { kind: 'review' | 'prepare'; task: TaskState; slot: number }
  | { kind: 'adopt' | 'accept' | 'interrupt'; task: TaskState }
  | { kind: 'rebase'; task: TaskState; after: Candidate | null }
  | { kind: 'verify'; candidate: Candidate; slot: number }
  | { kind: 'land' | 'reject' | 'drop'; candidate: Candidate }
  | { kind: 'finish'; outcome: 'halted' | 'succeeded' };

export const idleActivity = (): Activity => ({
  working: new Map(),
  queue: [],
  prepared: new Map(),
  commands: [],
  now: 0,
  cancelled: false,
  error: null,
});

export const record = (event: Event): Action => ({ kind: 'record', event });

export const isQueued = ({ queue }: Activity, task: TaskState) =>
  queue.some((candidate) => candidate.task === task);

export const isInFlight = (activity: Activity, task: TaskState) =>
  activity.working.has(task.task.id) || isQueued(activity, task);

export const slotsOf = ({ working }: Activity, kind: Work['kind']) =>
  [...working.values()].flatMap((work) => (work.kind === kind ? work.slot : []));

export function lowestFree(taken: (number | null)[], from = 0): number {
  let slot = from;
  while (taken.includes(slot)) slot += 1;
  return slot;
}
