// Generated from schemas/events.schema.json by `npm run generate`. Do not edit.

import type { RunSpec } from './spec';

export interface Envelope {
  /** A resumed run may hold events of several versions. */
  schema_version: 1 | 2 | 3;
  /** When it was logged, in UTC. */
  ts: string;
  /** A ULID. */
  runId: string;
  /** Counts from 1, with no gaps. */
  seq: number;
  event: string;
}

export type Event =
  | TaskBudgetReserved
  | TaskStarted
  | TaskBudgetIncreasedReservation
  | TaskBudgetReleased
  | TaskBudgetHalt
  | TaskCompleted
  | TaskTimeout
  | TaskFailed
  | TaskInterrupted
  | TaskReset
  | TaskMerged
  | TaskMergeConflict
  | TaskMergeAborted
  | RunStarted
  | RunReapproved
  | RunResumed
  | RunHalting
  | RunHalted
  | RunSucceeded
  | RunBranchMoving
  | RunHistoryOrdered
  | RunPlanTicked
  | RunMerging
  | RunMergeDropped
  | RunMerged
  | RunWorktreeSetUp
  | RunWorkSaved
  | RunBranchBuilt
  | RunPullRequestOpened
  | RunNote
  | TaskTold
  | TaskWaiting
  | TaskWoken
  | TaskReviewStarted
  | TaskReviewed
  | TaskAccepted
  | TaskStopped
  | TaskSkipped
  | RunPausing
  | RunHaltLifted
  | RunCommandRefused
  | TaskRebased
  | TaskBorrowed
  | TaskSetAside
  | TaskLandsWith
  | RunReviewStarted
  | RunReviewed;
export type ErrorType =
  | 'timeout'
  | 'no_commits'
  | 'ancestry_violation'
  | 'budget_exceeded'
  | 'crash'
  | 'setup_failed'
  | 'verify_failed'
  | 'check_failed'
  | 'isolation_failed'
  | 'out_of_scope'
  | 'other';
/** asked: by the user. retry: by `retries`. unstarted: its agent was never launched. changed: by a newly approved plan. */
export type ResetReason = 'asked' | 'retry' | 'unstarted' | 'changed';
/** user: a person. report: the closing report was missing. files: so was a declared file. review: findings. rebase: work that it started early on has changed. needs: its agent named tasks that it must wait for. final_review: findings about the whole result. */
export type Cause = 'user' | 'report' | 'files' | 'review' | 'rebase' | 'needs' | 'final_review';
export type WaitReason = 'question' | 'blocked' | 'manual' | 'review' | 'limit';

/** The task's estimate is set aside before it starts. */
export interface TaskBudgetReserved {
  event: 'task.budget_reserved';
  task_id: string;
  reserved_usd: number;
  /** Null when the run has no limit. */
  run_budget_remaining_after_reservation_usd: number | null;
}
/** A turn begins. Its worktree is made ready and its agent launched after this is logged. */
export interface TaskStarted {
  event: 'task.started';
  task_id: string;
  worktree_path: string;
  branch: string;
  base_sha: string;
  preflight_cost_estimate_usd: number;
  /** The agent's PLANLOOM_SLOT. */
  slot: number;
  /** The tasks that it builds on, though they have not landed. */
  early_on?: string[];
  /** The task whose session it carries on. */
  session_from?: string;
}
/** The agent passed its reservation, and the budget covers the rest. */
export interface TaskBudgetIncreasedReservation {
  event: 'task.budget_increased_reservation';
  task_id: string;
  prior_reserved_usd: number;
  new_reserved_usd: number;
  reason: string;
}
/** The reservation becomes spending. An unknown cost keeps all of it. */
export interface TaskBudgetReleased {
  event: 'task.budget_released';
  task_id: string;
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd: number | null;
  /** The cost less the reservation. */
  delta_vs_reservation_usd: number;
}
/** The run's budget does not cover the task's estimate, or what its agent has spent. */
export interface TaskBudgetHalt {
  event: 'task.budget_halt';
  task_id: string;
  budget_remaining_usd: number;
  preflight_estimate_usd: number;
}
/** The task's work is in commits on its own branch, ready to land. */
export interface TaskCompleted {
  event: 'task.completed';
  task_id: string;
  base_sha: string;
  task_branch_tip_sha: string;
  task_branch_name: string;
  /** Oldest first. Empty when it changed nothing. */
  commit_shas: string[];
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd: number | null;
  /** When the agent ended, in UTC. A resume may log that long after. */
  agent_ended_at?: string;
  has_merges: boolean;
  changed_files: string[];
  /** Declared as created, and not there. */
  missing_files: string[];
  reply?: Reply;
}
/** What the agent said in the turn that this event ends. */
export interface Reply {
  /** Its closing report. */
  report?: {
    task_status: 'done' | 'question' | 'blocked';
    message?: string;
    concerns?: string[];
    notes?: string;
    commit_message?: string;
    /** The tasks that it cannot continue without. */
    needs?: string[];
    /** Work that it thinks the plan lacks. */
    new_tasks?: {
      name: string;
      text: string;
    }[];
  };
  /** The end of its last message. */
  answer?: string;
  /** The agent's session, for the next turn. */
  session?: {
    id: string;
    [k: string]: unknown;
  };
  denied_tools?: string[];
}
/** The agent was stopped at its time limit. task.failed follows. */
export interface TaskTimeout {
  event: 'task.timeout';
  task_id: string;
  timeout_ms: number;
  /** The last signal that was needed. */
  killed_signal: string;
}
/** The attempt cannot be called done. */
export interface TaskFailed {
  event: 'task.failed';
  task_id: string;
  error_message: string;
  error_type: ErrorType;
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd: number | null;
  /** When the agent ended, in UTC. A resume may log that long after. */
  agent_ended_at?: string;
  carry?: Carry;
  /** The folder under logs/ that explains it, when that is not the agent's. */
  job?: string;
  reply?: Reply;
  verified?: Verified;
  /** The checks that its work failed. Accepting the task overrules those that a person may overrule. */
  checks?: string[];
  /** Whether `verify` also fails without the task. */
  base_fails?: boolean;
}
/** Present when `retries` may go on from this work. */
export interface Carry {
  base_sha: string;
  /** Null: what the worktree holds. */
  tip_sha: string | null;
}
/** When `verify` ran. */
export interface Verified {
  /** When it was logged, in UTC. */
  start: string;
  /** When it was logged, in UTC. */
  end: string;
}
/** The agent was stopped, or lost, before it finished. */
export interface TaskInterrupted {
  event: 'task.interrupted';
  task_id: string;
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd: number | null;
  reply?: Reply;
}
/** The task is pending again. */
export interface TaskReset {
  event: 'task.reset';
  task_id: string;
  reason: ResetReason;
  /** The command that it answers. Each is answered once. */
  command_id?: string;
  /** The earlier tasks that this retry waits for. */
  after?: string[];
  /** Whether this retry is given only because the task has not yet been tried on top of every earlier task. */
  last_try?: boolean;
}
/** The task has landed on the feature branch. */
export interface TaskMerged {
  event: 'task.merged';
  task_id: string;
  feature_branch_sha_after_merge: string;
  /** Its commits on the feature branch, oldest first. */
  commit_shas: string[];
  verified?: Verified;
  /** The checks that failed once and then passed on the same commit. */
  flaky?: string[];
  /** The earlier tasks that landed in the same move, because they could not pass alone. */
  landed_with?: {
    task_id: string;
    commit_shas: string[];
  }[];
}
/** The task's commits conflict with what has landed. With a cost, it also ends the turn whose resolution was rejected. */
export interface TaskMergeConflict {
  event: 'task.merge_conflict';
  task_id: string;
  conflicting_paths: string[];
  index_stages: IndexStage[];
  /** The output of git status --porcelain. */
  porcelain: string;
  conflict_report_path: string;
  /** The feature tip that it was tried on. */
  onto_sha: string;
  /** Why the last resolution was not accepted. */
  rejection?: string;
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd?: number | null;
  /** When the agent ended, in UTC. A resume may log that long after. */
  agent_ended_at?: string;
  reply?: Reply;
}
export interface IndexStage {
  path: string;
  /** 1 is the base, 2 what has landed, 3 the task. */
  stage: number;
  mode: string;
  sha: string;
}
/** Landing was refused, as for a merge commit. */
export interface TaskMergeAborted {
  event: 'task.merge_aborted';
  task_id: string;
  reason: string;
}
/** The first event. It holds all that was approved. */
export interface RunStarted {
  event: 'run.started';
  spec: RunSpec;
  /** The approved plan, in the run's folder. */
  plan_copy: string;
  /** The run's folder. */
  state_path: string;
  worktrees_path: string;
}
/** A changed plan or config was approved, at a resume or as an amendment. */
export interface RunReapproved {
  event: 'run.reapproved';
  spec: RunSpec;
  plan_copy: string;
  /** The command that it answers. Each is answered once. */
  command_id?: string;
}
/** An engine goes on after a halt or a crash. */
export interface RunResumed {
  event: 'run.resumed';
  /** With any commits that the user added. */
  feature_branch_sha: string;
  /** The only tasks that may start, when commands resume a run that the user had paused or cancelled. */
  named?: string[];
}
/** Nothing new starts or lands from here on. */
export interface RunHalting {
  event: 'run.halting';
  reason: 'failure' | 'conflict' | 'budget' | 'cancelled' | 'error' | 'waiting' | 'paused' | 'base';
  message: string;
}
/** Nothing is in flight any more. */
export interface RunHalted {
  event: 'run.halted';
}
/** Every task has landed. */
export interface RunSucceeded {
  event: 'run.succeeded';
}
/** The feature branch is about to move. After a crash, a resume logs `then` if it did. */
export interface RunBranchMoving {
  event: 'run.branch_moving';
  from_sha: string;
  to_sha: string;
  /** The event that confirms the move, without the common fields. */
  then: TaskMerged | RunHistoryOrdered | RunPlanTicked;
}
/** The commits were put in plan order. */
export interface RunHistoryOrdered {
  event: 'run.history_ordered';
  old_sha: string;
  new_sha: string;
  commits: {
    task_id: string;
    old: string[];
    new: string[];
  }[];
}
/** One last commit ticked the landed steps in the plan. */
export interface RunPlanTicked {
  event: 'run.plan_ticked';
  feature_branch_sha: string;
}
/** How far a merge into the base branch has got. No branch has moved yet. */
export interface RunMerging {
  event: 'run.merging';
  from_sha: string;
  onto_sha: string;
  index_stages: IndexStage[];
  verified_sha?: string;
}
/** A merge into the base branch was given up. */
export interface RunMergeDropped {
  event: 'run.merge_dropped';
}
/** The feature branch and the base branch have both moved to one commit. */
export interface RunMerged {
  event: 'run.merged';
  onto_sha: string;
  sha: string;
  commits: {
    task_id: string;
    old: string[];
    new: string[];
  }[];
}
/** What the engine, not an agent, put into a worktree. */
export interface RunWorktreeSetUp {
  event: 'run.worktree_set_up';
  worktree_path: string;
  base_sha: string;
  /** Ignored files that were copied in. */
  included: string[];
  /** The content around the `setup` command. Null if that changed nothing. */
  trees: {
    before: string;
    after: string;
  } | null;
}
/** Work that had not landed was saved to a ref. */
export interface RunWorkSaved {
  event: 'run.work_saved';
  ref: string;
  reason: string;
  of_task: string | null;
}
/** A branch for a workstream's pull request was made. */
export interface RunBranchBuilt {
  event: 'run.branch_built';
  branch: string;
  sha: string;
}
/** A pull request was opened. */
export interface RunPullRequestOpened {
  event: 'run.pull_request_opened';
  workstream: string | null;
  head: string;
  base: string;
  url: string;
}
/** Something that the user should know, and that halts nothing. */
export interface RunNote {
  event: 'run.note';
  message: string;
}
/** The task gets a further turn, with this message. With a cost, it also ends the turn before. */
export interface TaskTold {
  event: 'task.told';
  task_id: string;
  cause: Cause;
  message: string;
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd?: number | null;
  /** When the agent ended, in UTC. A resume may log that long after. */
  agent_ended_at?: string;
  reply?: Reply;
  /** The command that it answers. Each is answered once. */
  command_id?: string;
  /** The tasks that must land before this turn. */
  needs?: string[];
}
/** The task needs a person, or a limit to reset. With a cost, it also ends a turn. */
export interface TaskWaiting {
  event: 'task.waiting';
  task_id: string;
  reason: WaitReason;
  message: string;
  /** When it goes on by itself. */
  until?: string;
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd?: number | null;
  /** When the agent ended, in UTC. A resume may log that long after. */
  agent_ended_at?: string;
  reply?: Reply;
}
/** What the task waited for by the clock is over. */
export interface TaskWoken {
  event: 'task.woken';
  task_id: string;
}
/** A reviewer begins on the completed task. */
export interface TaskReviewStarted {
  event: 'task.review_started';
  task_id: string;
  agent: string;
  slot: number;
}
/** The reviewer has ended. */
export interface TaskReviewed {
  event: 'task.reviewed';
  task_id: string;
  /** failed: it gave no answer that could be read. stopped: it was cut short. */
  verdict: 'pass' | 'changes' | 'failed' | 'stopped';
  findings: Finding[];
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd: number | null;
  /** Why it failed. */
  message?: string;
  /** When the limit that it reached resets. */
  until?: string;
  /** When the agent ended, in UTC. A resume may log that long after. */
  agent_ended_at?: string;
}
export interface Finding {
  file: string | null;
  line: number | null;
  message: string;
}
/** The user takes the task's worktree as it stands, or says that a manual task is done. */
export interface TaskAccepted {
  event: 'task.accepted';
  task_id: string;
  /** The command that it answers. Each is answered once. */
  command_id: string;
}
/** The user stopped the task. Its work is kept. */
export interface TaskStopped {
  event: 'task.stopped';
  task_id: string;
  /** The command that it answers. Each is answered once. */
  command_id: string;
}
/** The user left the task out. */
export interface TaskSkipped {
  event: 'task.skipped';
  task_id: string;
  /** The command that it answers. Each is answered once. */
  command_id: string;
}
/** No new task starts from here on. */
export interface RunPausing {
  event: 'run.pausing';
  /** The command that it answers. Each is answered once. */
  command_id: string;
}
/** The conflict that was halting the run has been dealt with. */
export interface RunHaltLifted {
  event: 'run.halt_lifted';
}
/** A command changed nothing. */
export interface RunCommandRefused {
  event: 'run.command_refused';
  /** The command that it answers. Each is answered once. */
  command_id: string;
  message: string;
}
/** The task's earlier work was put on a later commit, at the start of a turn. Any index stages are conflicts that its agent must resolve. */
export interface TaskRebased {
  event: 'task.rebased';
  task_id: string;
  onto_sha: string;
  index_stages: IndexStage[];
  porcelain: string;
}
/** The turn starts on a commit that holds the unlanded work, or the drafts, of other tasks. */
export interface TaskBorrowed {
  event: 'task.borrowed';
  task_id: string;
  base_sha: string;
  /** The finished tasks whose work it holds, each with its tip. */
  early_on: {
    task_id: string;
    tip_sha: string;
  }[];
  /** The tasks whose drafts it holds. */
  drafts: {
    task_id: string;
    paths: string[];
  }[];
}
/** What the task's worktree held was committed, so that it can be rebased. */
export interface TaskSetAside {
  event: 'task.set_aside';
  task_id: string;
  base_sha: string;
  tip_sha: string;
  /** The agent's own commits. The tip holds what it had not committed. */
  commit_shas: string[];
  changed_files: string[];
}
/** The user chose to land the task together with a later one. */
export interface TaskLandsWith {
  event: 'task.lands_with';
  task_id: string;
  with: string;
  /** The command that it answers. Each is answered once. */
  command_id: string;
}
/** The final review begins. */
export interface RunReviewStarted {
  event: 'run.review_started';
  agent: string;
}
/** The final review has ended. */
export interface RunReviewed {
  event: 'run.reviewed';
  /** failed: it gave no answer that could be read. stopped: it was cut short. */
  verdict: 'pass' | 'changes' | 'failed' | 'stopped';
  findings: Finding[];
  /** For each finding, the task that wrote its line or file. */
  owners: (string | null)[];
  /** US dollars for this turn or review. Null when unknown, which is never the same as 0. */
  actual_cost_usd: number | null;
  /** Why it failed. */
  message?: string;
  /** When the limit that it reached resets. */
  until?: string;
}
