// A task's state in a run: the phase that its work is in, and the history that outlasts phases.
import { unique } from '../../base/collections';
import { totalUSD } from '../../base/money';
import type {
  Carry,
  Cause,
  ErrorType,
  EventOf,
  Finding,
  IndexStage,
  Reply,
  WaitReason,
} from './events';
import type { RunTask } from './spec';

/** A task's commits, on its own branch. */
export interface Work {
  base: string;
  tip: string;
  /** Oldest first. Empty if the task changed nothing. */
  commits: string[];
  hasMerges: boolean;
  changed: string[];
  /** The files that the task says it creates, and that do not exist. */
  missing: string[];
}

export interface Failure {
  kind: 'failure';
  type: ErrorType;
  message: string;
  /** Set when an automatic retry can continue from this work. */
  carry?: Carry;
  /** The folder under `logs/` of the job that failed, if that job was not the agent's turn. */
  job?: string;
  /** The checks that the work failed. */
  checks?: string[];
  /** How a failed command ended, such as its exit code. It is not logged. */
  exit?: string;
  /** Whether `verify` fails in the same way without the task, so that no turn of its agent can help. */
  baseFails?: boolean;
  /** The user has resumed past this failure, so it no longer halts unrelated tasks. */
  seen?: boolean;
}

export interface Conflict {
  kind: 'conflict';
  onto: string;
  stages: IndexStage[];
  porcelain: string;
  /** Why the last attempt to resolve it was rejected. */
  rejection?: string;
}

interface Wait {
  kind: 'wait';
  reason: WaitReason;
  message: string;
  /** When the task continues without a person. */
  until: string | null;
  /** Whether a resume tries again, since the user may have fixed the cause. */
  retriesOnResume: boolean;
}

/** Why work cannot move on. */
export type TaskProblem = Failure | Conflict | Wait | { kind: 'interrupted'; byUser: boolean };

/** What an agent is told at the start of a turn. */
export interface Message {
  cause: Cause | 'failure' | 'limit';
  text: string;
}

/** How a turn is to start. */
export interface NextTurn {
  /** The earlier work that it continues from. Null for a clean start. */
  from: Carry | null;
  /** Whether that work is first put on the branch's tip, with any conflicts marked in the files. */
  rebase: boolean;
  /** Whether its agent is to resolve such conflicts even with `repair` off. */
  resolves?: boolean;
  /** Whether it stays on its old base, though other tasks have landed. */
  keepsBase?: boolean;
  sameAttempt: boolean;
  messages: Message[];
}

export type Review =
  | { state: 'passed' | 'due' | 'changes' }
  | { state: 'running'; slot: number }
  | { state: 'failed'; message: string; until?: string };

/** `transitions.ts` is the only code that changes a task's phase, and it replaces the phase whole. */
export type Phase =
  | { kind: 'ready'; turn: NextTurn }
  | { kind: 'working'; turn: NextTurn }
  | { kind: 'checking'; work: Work; review: Review }
  /** `turn` is one that was due but never started, so its messages are still to be delivered. */
  | { kind: 'held'; problem: TaskProblem; work: Work | null; turn: NextTurn | null }
  /** A person has accepted the task's worktree, which has yet to be collected. */
  | { kind: 'accepted'; before: Exclude<Phase, { kind: 'accepted' }> }
  | { kind: 'landed' }
  /** Either the user skipped the task, or it was ticked in the plan before the run. */
  | { kind: 'skipped'; byUser: boolean; work: Work | null };

export const FIRST_TURN: NextTurn = { from: null, rebase: false, sameAttempt: false, messages: [] };

export interface Turn {
  /** Empty for a first turn, which has only the task's own text. */
  told: Message[];
  reply: Reply | null;
}

/** A turn that was given to fix a problem, with no person asking for it. */
export interface Repair {
  cause: ErrorType | 'conflict' | 'review' | 'blocked';
  message: string;
  /** The number of its turn in the conversation, from 1. */
  turn: number;
  costUSD: number | null;
}

export interface Span {
  kind: 'agent' | 'review' | 'verify' | 'wait';
  start: string;
  end: string | null;
}

class Reviews {
  /** How many have started. Each has its own log. */
  count = 0;
  /** How many times findings have gone back to the agent. */
  rounds = 0;
  /** How many in a row have given no verdict. */
  failures = 0;
  /** The findings of the latest verdict. */
  findings: Finding[] = [];
  costUSD: number | null = 0;
}

export class TaskState {
  phase: Phase;
  /** How many times it has started, either clean or as an automatic retry. */
  attempt = 0;
  /** How many turns this attempt has started. Each has its own log. */
  starts = 0;
  retriesUsed = 0;
  started: EventOf<'task.started'> | null = null;
  startedAt: string | null = null;
  endedAt: string | null = null;
  spans: Span[] = [];

  /** The conversation so far. A clean start forgets it. */
  turns: Turn[] = [];
  session: Reply['session'] | null = null;
  /** How many tasks that session has served. */
  sessionTasks = 1;
  /** The failure that held the task when the user restarted it clean. */
  lastFailure: Failure | null = null;
  /** The conflict that its agent is resolving, and the work to go back to if that is rejected. */
  resolving: { conflict: Conflict; work: Work } | null = null;
  /** The checks that a person has overruled. They apply again after the agent's next turn. */
  overruled: string[] = [];
  /** Whether its work was accepted although its agent had not said that it was done. */
  partial = false;
  /** The unlanded tasks that it started on, each with its tip at that moment. */
  earlyOn = new Map<string, string | undefined>();
  /** The tasks whose drafts its worktree holds, each with the drafted paths. */
  drafted = new Map<string, string[]>();
  /** The tasks whose drafts it has ever started on. */
  startedOnDrafts: string[] = [];
  /**
   * Each base that it has built on that held unlanded work or drafts (`to`), with the branch's tip
   * at that time (`from`).
   */
  borrowed: { from: string; to: string }[] = [];
  /** The tasks that landed between its previous turn and its latest. */
  arrived: string[] = [];
  /** The dependencies that its agent named, beyond those of the plan. */
  learnedNeeds: string[] = [];
  /** The earlier tasks that it depends on only so that a retry is made on top of them all. */
  awaited: string[] = [];
  /** The later task that the user chose to land it with. */
  landsWith: string | null = null;
  repairs: Repair[] = [];
  /** Whether it has had its one extra try on top of every earlier task. */
  hadLastTry = false;
  /**
   * The `seq` of the event that last brought its worktree up to date (`baseSeq`), and of the event
   * at which it first landed or was skipped (`settledSeq`).
   */
  baseSeq = 0;
  settledSeq = 0;
  /** The `seq` of its latest failure. */
  failedSeq = 0;
  reviews = new Reviews();

  /** The budget set aside for its next turn or review. `used` is true once that has started. */
  reservation: { usd: number; used: boolean; actualUSD: number | null } | null = null;
  overBudget = false;
  /** The cost of this attempt's finished turns. Null if any is unknown. */
  attemptUSD: number | null = 0;
  /** The part of that cost which is known. `perSubagentUSD` limits it. */
  knownAttemptUSD = 0;
  earlierUSD: number | null = 0;
  /** The cost of turns that were needed only because it started early. */
  wastedUSD: number | null = 0;

  /** Its commits on the feature branch, and the files that they change. */
  landed: string[] = [];
  landedFiles: string[] = [];
  /** Its own branch as it was when it last landed. */
  landedWork: Work | null = null;
  /** What it was asked to add after it had landed. Null unless it has had a follow-up. */
  followUp: Message[] | null = null;
  /**
   * The `rewrittenText` that the user has since told its agent about (`toldOf`), and the one for
   * which that work has landed (`landedFor`).
   */
  toldOf: string | null = null;
  landedFor: string | null = null;

  constructor(public task: RunTask) {
    this.phase = task.done
      ? { kind: 'skipped', byUser: false, work: null }
      : { kind: 'ready', turn: FIRST_TURN };
  }
}

/** The hash of the text that an amendment gave the task after it had started. Null if none did. */
export const rewrittenText = ({ task: { textHash, onRestart } }: TaskState) =>
  onRestart && onRestart.textHash !== textHash ? onRestart.textHash : null;

/** The task's phase, ignoring an acceptance that has not taken effect yet. */
export const phaseOf = ({ phase }: TaskState) => (phase.kind === 'accepted' ? phase.before : phase);

export function workOf(task: TaskState): Work | null {
  const phase = phaseOf(task);
  return phase.kind === 'landed' ? task.landedWork : 'work' in phase ? phase.work : null;
}

/** The turn that is running, or that is due next. */
export function turnOf(task: TaskState): NextTurn | null {
  const phase = phaseOf(task);
  return 'turn' in phase ? phase.turn : null;
}

/** The problem that holds the task, if it is of this kind. */
export function problemOf<Kind extends TaskProblem['kind']>(task: TaskState, kind: Kind) {
  const phase = phaseOf(task);
  const isOfKind = (problem: TaskProblem): problem is Extract<TaskProblem, { kind: Kind }> =>
    problem.kind === kind;
  return phase.kind === 'held' && isOfKind(phase.problem) ? phase.problem : null;
}

export const reviewOf = ({ phase }: TaskState) => (phase.kind === 'checking' ? phase.review : null);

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

const STATUSES = {
  ready: 'pending',
  working: 'running',
  checking: 'completed',
  landed: 'merged',
  skipped: 'skipped',
  failure: 'failed',
  conflict: 'conflict',
  interrupted: 'interrupted',
  wait: 'waiting',
} as const;

/** The name that the JSON output and the library use for the task's phase. */
export function taskStatus(task: TaskState): TaskStatus {
  const phase = phaseOf(task);
  return STATUSES[phase.kind === 'held' ? phase.problem.kind : phase.kind];
}

/** Whether the tasks that depend on this one need no longer wait for it. */
export const hasLanded = ({ phase }: TaskState) =>
  phase.kind === 'landed' || phase.kind === 'skipped';

export const isLeftOut = ({ phase }: TaskState) => phase.kind === 'skipped' && phase.byUser;

/** Whether, according to the log, a turn or a review of the task is running. */
export const hasJob = (task: TaskState) =>
  task.phase.kind === 'working' || reviewOf(task)?.state === 'running';

export const lastReport = ({ turns }: TaskState) =>
  turns.findLast(({ reply }) => reply?.report)?.reply?.report;

/** The cost of its finished turns and reviews. */
export const costOf = ({ earlierUSD, attemptUSD, reviews }: TaskState) =>
  totalUSD([earlierUSD, attemptUSD, reviews.costUSD]);

export const conflictingPaths = ({ stages }: Conflict) => unique(stages.map(({ path }) => path));
