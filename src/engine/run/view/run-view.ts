import type { AgentSession } from '../../agents/agent';
import type { Edge } from '../../plan/graph/graph';
import type { TaskCommand } from '../core/activity';
import type { ErrorType, Finding, WaitReason } from '../core/events';
import type { RunSpec } from '../core/spec';
import type { FinalFinding, HaltReason, ProposedTask, PullRequest, RunStatus } from '../core/state';
import type { Repair, Span, TaskStatus } from '../core/task';
import type { Remark } from './history';

/** A run as every front end shows it: its log, folded, and what its supervisors say. */
export interface RunView {
  run: string;
  status: RunStatus;
  /** Set when it has halted, and already while it winds down. */
  halt: { reason: HaltReason; message: string } | null;
  branch: string;
  /** The branch's commit, as the run last left it. */
  tipSha: string;
  /** The parent of the run's first commit. It is the base commit until a merge rebases the run. */
  forkSha: string;
  /** The latest commit that was merged into the base branch. */
  mergedSha: string | null;
  /** Set while a merge into the base branch waits for the user. */
  baseConflict: { paths: string[]; worktree: string; report: string; since: string } | null;
  /** Null when any task's cost is unknown. */
  costUSD: number | null;
  startedAt: string;
  endedAt: string | null;
  /** The run's state folder. */
  folder: string;
  /** `report.md`, once it has been written. */
  report: string | null;
  spec: RunSpec;
  tasks: TaskView[];
  savedWork: SavedWork[];
  pullRequests: PullRequest[];
  /** Other information for the user, such as the commands to run if `gh` is missing. */
  notes: string[];
  /** Work that agents think the plan lacks, and that it does not have yet. None of it has run. */
  proposedTasks: ProposedTask[];
  /** Each check that failed once and then passed on the same commit, with the task that met it. */
  flakyChecks: string[];
  /** Null unless the config asks for one. With `changes`, its findings are still open. */
  finalReview: {
    state: 'pending' | 'running' | 'pass' | 'changes' | 'failed';
    findings: FinalFinding[];
    rounds: number;
    costUSD: number | null;
    /** Why the reviewer gave no verdict. */
    error: string | null;
    /** Set while it waits for the reviewer's rate or usage limit, to the time when that resets. */
    until: string | null;
  } | null;
  /** A pause was asked for, so no new task starts. */
  pausing: boolean;
}

export interface TaskView {
  id: string;
  name: string;
  workstream: string | null;
  agent: string;
  state: TaskStatus;
  errorType: ErrorType | null;
  error: string | null;
  /** The unlanded tasks that keep it from starting or from landing. */
  waitingFor: Edge[];
  /** It did not fit the budget. */
  overBudget: boolean;
  noChanges: boolean;
  attempt: number;
  branch: string | null;
  /** Null unless the folder is there now. */
  worktree: string | null;
  /** Its changes are `base..tip`. With no tip yet, they are in the worktree. */
  baseSha: string | null;
  tipSha: string | null;
  /** Oldest first. Once it has landed, these are the commits on the feature branch. */
  commits: string[];
  startedAt: string | null;
  endedAt: string | null;
  costUSD: number | null;
  activity: string | null;
  log: string | null;
  conflictReport: string | null;
  conflictingPaths: string[];
  undeclaredFiles: string[];
  missingFiles: string[];
  /** Set while it needs a person. With `until`, it continues by itself at that time. */
  waiting: { reason: WaitReason; message: string; until: string | null } | null;
  /** What its agent said last. */
  message: string | null;
  concerns: string[];
  deniedTools: string[];
  /** How many turns its conversation has had. */
  turn: number;
  /** Whether it is a manual task, which a person carries out. */
  manual: boolean;
  /** Its text in the approved plan, while it waits for a person to carry it out. */
  instructions: string | null;
  /** It is interrupted because the user stopped it. */
  stopped: boolean;
  /** It has landed before, and its present work is an addition to that. */
  followUp: boolean;
  /** The user skipped it. */
  leftOut: boolean;
  /** Its work was taken although its agent had not said that it was done. */
  partial: boolean;
  reviewing: boolean;
  /** The findings of its latest review. */
  findings: Finding[];
  /** The checks that a person overruled by accepting it. */
  overruled: string[];
  /** What its agent, the user and the reviewers have said over all its turns, oldest first. */
  history: Remark[];
  /** The log of its latest turn, where `log` may be that of `setup` or `verify`. */
  agentLog: string | null;
  session: AgentSession | null;
  /** The commands that would not be refused now. */
  commands: TaskCommand['kind'][];
  /** Where its time went, oldest first. */
  spans: Span[];
  /** The cost of the work that was wasted because it started early. */
  wastedUSD: number | null;
  /** The time by which starting on drafts let it begin before its dependencies had finished. */
  savedMs: number;
  /** The tasks whose drafts it started on. */
  startedOnDrafts: string[];
  repairs: Omit<Repair, 'turn'>[];
  /** Why its current or next turn is a repair. */
  repairing: string | null;
  /** The dependencies that its agent named, beyond those of the plan. */
  learnedNeeds: string[];
  /** The later task that it lands together with. */
  landsWith: string | null;
  /** The check that is running on it, such as `verify`. */
  checking: string | null;
  /** The cluster's node that its latest turn ran on. */
  node: string | null;
  /** The name of its container or Job, while that is there. */
  container: string | null;
}

export interface SavedWork {
  taskId: string | null;
  ref: string;
  reason: string;
  /** A command that gets the work back. */
  restore: string;
}

/** A run whose engine is in this process. */
export interface RunHandle {
  run: string;
  view: () => RunView;
  /** Returns the function that stops listening. */
  onChange: (listener: () => void) => () => void;
  /** Halts the run: agents in flight are stopped, and their worktrees are kept. */
  cancel: () => void;
  /** For a process that is going away: the agents keep running, and a resume adopts them. */
  detach: () => void;
  /**
   * For a process that is about to exit: a background process continues the run once this one has
   * gone. It returns at once, and `finished` then never resolves.
   */
  handOver: () => void;
  /** Resolves when the run has succeeded or halted, and has given up the lock. */
  finished: Promise<RunView>;
}
