import { Agenda } from './agenda';
import type { EventOf, Finding, Logged, SetUp } from './events';
import type { RunSpec } from './spec';
import { taskStatus, type TaskState, type TaskStatus } from './task';

export type RunStatus = 'running' | 'succeeded' | 'halted';

/** `error` means that the engine could not continue, as on a full disk. `crashed` means that it died. */
export type HaltReason = EventOf<'run.halting'>['reason'] | 'crashed';

export type PullRequest = Omit<EventOf<'run.pull_request_opened'>, 'event'>;

/** Work that the plan lacks. `from` is the task whose agent proposed it, or null for the final reviewer. */
export interface ProposedTask {
  name: string;
  text: string;
  from: string | null;
}

/** A finding of the final review, with the task that wrote its line or file. */
export type FinalFinding = Finding & { task: string | null };

class FinalReview {
  isRunning = false;
  /** How many have started. Each has its own log. */
  count = 0;
  /** How many times findings have gone back to the agents. */
  rounds = 0;
  /** The error of each review in the current streak of reviews that gave no verdict. */
  failures: string[] = [];
  /** When the reviewer's rate or usage limit resets, if the latest review reached one. */
  until: string | null = null;
  /** How many reviews in a row have waited for a limit. They do not count as failures. */
  waits = 0;
  /** The `seq` of the latest verdict. */
  verdictSeq = 0;
  verdict: 'pass' | 'changes' | null = null;
  /** That verdict's findings. */
  findings: FinalFinding[] = [];
  /** The tasks that are still to get their share of those findings. */
  untold: string[] = [];
  costUSD: number | null = 0;
}

export class RunState {
  run: string;
  seq: number;
  spec: RunSpec;
  planCopy: string;
  /** The path that the run's state folder had when the run was created. */
  statePath: string;
  worktreesPath: string;
  /** In plan order. */
  tasks = new Map<string, TaskState>();
  agenda = new Agenda([]);
  /** Tasks that had started when a changed plan dropped or rewrote them. */
  dropped: TaskState[] = [];
  tipSha: string;
  /** A move of the branch that was announced and not yet confirmed. */
  moving: EventOf<'run.branch_moving'> | null = null;
  /** A merge into the base branch that has begun. */
  merging: Logged<EventOf<'run.merging'>> | null = null;
  /** The latest commit that was merged into the base branch. */
  mergedSha: string | null = null;
  /** The parent of the run's first commit. It is the base commit until a merge rebases the run. */
  forkSha: string;
  spentUSD = 0;
  reservedUSD = 0;
  halt: { reason: HaltReason; message: string } | null = null;
  outcome: 'halted' | 'succeeded' | null = null;
  startedAt: string;
  endedAt: string | null = null;
  setUps = new Map<string, SetUp>();
  saved: EventOf<'run.work_saved'>[] = [];
  builtBranches = new Map<string, string>();
  pullRequests: PullRequest[] = [];
  notes: string[] = [];
  /** No new task starts until a resume. */
  pausing = false;
  /** The only tasks that may start, until the run has paused after them. */
  only: Set<string> | null;
  /** The only tasks that may start, after commands have resumed a paused or cancelled run. */
  named: Set<string> | null = null;
  hasResumed = false;
  /** The `seq` of the latest landing. */
  landedSeq = 0;
  proposed: ProposedTask[] = [];
  /** The checks that failed once, and then passed on the same commit. */
  flaky: { task: string; check: string }[] = [];
  finalReview = new FinalReview();
  /** Whether some task has been asked for more after it had landed. */
  hasFollowUps = false;
  /** The commands that have been handled, each with the reason why it was refused, or null. */
  commands = new Map<string, string | null>();

  /** The state just before the run's first event is applied. */
  constructor(first: Logged<EventOf<'run.started'>>) {
    this.run = first.runId;
    this.seq = first.seq - 1;
    this.spec = first.spec;
    this.planCopy = first.plan_copy;
    this.statePath = first.state_path;
    this.worktreesPath = first.worktrees_path;
    this.tipSha = this.forkSha = first.spec.baseSha;
    this.startedAt = first.ts;
    this.only = first.spec.only ? new Set(first.spec.only) : null;
  }
}

export function taskIn(state: RunState, id: string): TaskState {
  const found = state.tasks.get(id);
  if (!found) throw new Error(`Run ${state.run} has no task ${id}.`);
  return found;
}

export const needsOf = ({ agenda }: RunState, task: TaskState) => agenda.dependencies.needsOf(task);

export const groupOf = ({ agenda }: RunState, task: TaskState) => agenda.dependencies.groupOf(task);

export const tasksWith = (state: RunState, ...statuses: TaskStatus[]) =>
  [...state.tasks.values()].filter((task) => statuses.includes(taskStatus(task)));

export const everyTaskEver = (state: RunState) => [...state.tasks.values(), ...state.dropped];
