import type { RunSpec } from './spec';
import type { ErrorType, HaltReason } from './status';

export const SCHEMA_VERSION = 1;

export interface IndexStage {
  path: string;
  /** 1 is the base, 2 what has landed, 3 the task. */
  stage: number;
  mode: string;
  sha: string;
}

/** Work that the next attempt goes on from. With no tip, it is what the worktree holds. */
export interface Carry {
  base_sha: string;
  tip_sha: string | null;
}

export type ResetReason = 'asked' | 'retry' | 'unstarted' | 'changed';

/** A resume may log an agent's end long after it. */
interface AgentEnd {
  agent_ended_at?: string;
}

interface TaskFields {
  'task.started': {
    worktree_path: string;
    branch: string;
    base_sha: string;
    preflight_cost_estimate_usd: number;
    slot: number;
  };
  'task.budget_reserved': {
    reserved_usd: number;
    run_budget_remaining_after_reservation_usd: number | null;
  };
  'task.budget_increased_reservation': {
    prior_reserved_usd: number;
    new_reserved_usd: number;
    reason: string;
  };
  'task.budget_released': { actual_cost_usd: number | null; delta_vs_reservation_usd: number };
  'task.budget_halt': { budget_remaining_usd: number; preflight_estimate_usd: number };
  'task.completed': {
    base_sha: string;
    task_branch_tip_sha: string;
    task_branch_name: string;
    commit_shas: string[];
    actual_cost_usd: number | null;
    has_merges: boolean;
    changed_files: string[];
    missing_files: string[];
  } & AgentEnd;
  'task.timeout': { timeout_ms: number; killed_signal: string };
  'task.failed': {
    error_message: string;
    error_type: ErrorType;
    actual_cost_usd: number | null;
    /** Present when another attempt could mend it. */
    carry?: Carry;
    /** The job whose log explains it, when that is not the agent's. */
    job?: string;
  } & AgentEnd;
  'task.merged': { feature_branch_sha_after_merge: string; commit_shas: string[] };
  'task.merge_conflict': {
    conflicting_paths: string[];
    index_stages: IndexStage[];
    porcelain: string;
    conflict_report_path: string;
    onto_sha: string;
  };
  'task.merge_aborted': { reason: string };
  'task.interrupted': { actual_cost_usd: number | null };
  'task.reset': { reason: ResetReason };
}

interface RunFields {
  'run.started': { spec: RunSpec; plan_copy: string; state_path: string; worktrees_path: string };
  'run.reapproved': { spec: RunSpec; plan_copy: string };
  'run.resumed': { feature_branch_sha: string };
  'run.halting': { reason: HaltReason; message: string };
  'run.halted': object;
  'run.succeeded': object;
  'run.branch_moving': { from_sha: string; to_sha: string; then: BranchEvent };
  'run.history_ordered': {
    old_sha: string;
    new_sha: string;
    commits: { task_id: string; old: string[]; new: string[] }[];
  };
  'run.plan_ticked': { feature_branch_sha: string };
  'run.worktree_set_up': { worktree_path: string } & SetUp;
  'run.work_saved': { ref: string; reason: string; of_task: string | null };
  'run.branch_built': { branch: string; sha: string };
  'run.pull_request_opened': { workstream: string | null; head: string; base: string; url: string };
  'run.note': { message: string };
}

/** What the engine, not an agent, put into a worktree. */
export interface SetUp {
  base_sha: string;
  included: string[];
  /** The worktree's content around the `setup` command, where that changed it. */
  trees: { before: string; after: string } | null;
}

type Tagged<Fields> = { [Name in keyof Fields]: { event: Name } & Fields[Name] };
type TaskEvents = Tagged<{ [Name in keyof TaskFields]: TaskFields[Name] & { task_id: string } }>;

export type TaskEvent = TaskEvents[keyof TaskFields];
export type RunEvent = Tagged<RunFields>[keyof RunFields];
export type Event = TaskEvent | RunEvent;
export type EventOf<Name extends Event['event']> = Extract<Event, { event: Name }>;

/** The events that say that the feature branch has moved. */
export type BranchEvent =
  | TaskEvents['task.merged']
  | ({ event: 'run.history_ordered' } & RunFields['run.history_ordered'])
  | ({ event: 'run.plan_ticked' } & RunFields['run.plan_ticked']);

export interface Envelope {
  schema_version: number;
  ts: string;
  runId: string;
  seq: number;
}

export type Logged<Kind extends Event = Event> = Kind & Envelope;
