import { unique } from '../../base/collections';
import { totalUSD } from '../../base/money';
import type { Carry, Cause, EventOf, Finding, Reply, WaitReason } from './events';
import type { RunTask } from './spec';
import type { ErrorType, TaskStatus } from './status';

export interface Reservation {
  usd: number;
  /** False until its turn or review starts. */
  used: boolean;
  actualUSD: number | null;
}

export interface Failure {
  type: ErrorType;
  message: string;
  carry: Carry | null;
  job: string | null;
  /** The user resumed past it, so it no longer halts what does not depend on it. */
  seen: boolean;
}

/** What an agent is told at the start of a turn. */
export interface Message {
  cause: Cause | 'failure' | 'limit';
  text: string;
}

export interface Turn {
  /** Empty for a first turn that has only the task's own text. */
  told: Message[];
  reply: Reply | null;
}

export interface Review {
  /** `changes` and `failed` last until the task is told or the user decides. */
  state: 'none' | 'due' | 'running' | 'changes' | 'failed';
  /** How many have started. Each has a log of its own. */
  count: number;
  /** How many times findings have gone back to the agent. */
  rounds: number;
  /** How many in a row have given no verdict. */
  failures: number;
  slot: number;
  last: EventOf<'task.reviewed'> | null;
  /** The latest verdict's. */
  findings: Finding[];
  costUSD: number | null;
}

export interface Span {
  kind: 'agent' | 'review' | 'verify' | 'wait';
  start: string;
  end: string | null;
}

export interface TaskState {
  task: RunTask;
  status: TaskStatus;
  /** How many times it has started afresh, or after a failure under `retries`. */
  attempt: number;
  /** How many turns this attempt has started. Each has a log of its own. */
  starts: number;
  retriesUsed: number;
  reservation: Reservation | null;
  overBudget: boolean;
  /** This attempt's ended turns. */
  attemptUSD: number | null;
  /** Those whose cost is known, which `perSubagentUSD` bounds together. */
  knownAttemptUSD: number;
  earlierUSD: number | null;
  started: EventOf<'task.started'> | null;
  completed: EventOf<'task.completed'> | null;
  conflict: EventOf<'task.merge_conflict'> | null;
  failure: Failure | null;
  /** What it failed with before the user had it start clean. */
  lastFailure: Failure | null;
  waiting: { reason: WaitReason; message: string; until: string | null } | null;

  /** The conversation so far. A clean start forgets it. */
  turns: Turn[];
  session: Reply['session'] | null;
  /** How many tasks that session has served. */
  sessionTasks: number;
  /** For the next turn. */
  messages: Message[];
  /** Whether the next turn belongs to this attempt. */
  goesOn: boolean;
  /** The work that the next turn starts from. Null for a clean start. */
  carry: Carry | null;
  /** Whether that work is first put on the branch's tip, with its conflicts marked in the files. */
  replays: boolean;
  /** The paths of a conflict that its agent was asked to resolve. */
  resolving: string[];
  /** That conflict and the work that met it, which come back if the resolution is rejected. */
  unresolved: {
    conflict: EventOf<'task.merge_conflict'>;
    completed: EventOf<'task.completed'>;
  } | null;
  /** The unlanded tasks that it started on, each with its tip at that moment. */
  earlyOn: Map<string, string | undefined>;
  /** What the turns cost that only its early start made necessary. */
  wastedUSD: number | null;
  review: Review;

  /** The user has accepted it, and its worktree is yet to be collected. */
  accepted: boolean;
  /** Its work was taken although its agent had not said that it was done. */
  partial: boolean;
  /** The user stopped it, or left it out. */
  stopped: boolean;
  leftOut: boolean;
  /** What it was asked to add after it had landed. Null until it has. */
  followUp: Message[] | null;
  /** Its commits on the feature branch, and the files that they change. */
  landed: string[];
  landedFiles: string[];
  /** The tip of its own branch when it last landed. */
  landedTip: string | null;
  startedAt: string | null;
  endedAt: string | null;
  spans: Span[];
}

export const hasLanded = ({ status }: TaskState) => status === 'merged' || status === 'skipped';

/** Whether a turn or a review of it is running, by the log. */
export const hasJob = ({ status, review }: TaskState) =>
  status === 'running' || review.state === 'running';

export const lastReport = ({ turns }: TaskState) =>
  turns.findLast(({ reply }) => reply?.report)?.reply?.report;

/** Of every turn: a later turn that mends one thing must not hide what an earlier one said. */
export const concernsOf = ({ turns }: TaskState) =>
  unique(turns.flatMap(({ reply }) => reply?.report?.concerns ?? []));

export const deniedToolsOf = ({ turns }: TaskState) =>
  unique(turns.flatMap(({ reply }) => reply?.denied_tools ?? []));

/** Of its ended turns and reviews. */
export const costOf = ({ earlierUSD, attemptUSD, review }: TaskState) =>
  totalUSD([earlierUSD, attemptUSD, review.costUSD]);
