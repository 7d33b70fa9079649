import { groupBy } from '../../base/collections';
import type { Span } from '../../base/text';
import type { Config } from '../../plan/config/config';
import type { DraftEdit } from '../../plan/drafts/apply';
import type { Graph, GraphTask, Isolation } from '../../plan/graph/graph';
import { needsFirst } from '../../plan/graph/order';

export interface RunTask extends GraphTask {
  /** The id made safe for a folder and a ref, and unique on a case-insensitive disk. */
  slug: string;
  /** Its id in the plan, where an edit has made that differ from its id in the run. */
  planId?: string;
  line: number;
  /** A resume finds the task in an edited plan by its id and this hash. */
  textHash: string;
  agent: string;
  role: string | null;
  isolation: Isolation;
  estimateUSD: number;
  /** How long its agent is expected to take. Absent where the repository has no history. */
  estimateMs?: number;
  /** The code that the plan shows for it, which other tasks can start on. */
  draft?: DraftEdit[];
  /** The tasks, among all that it depends on, whose drafts it can start on. */
  draftedNeeds?: string[];
  /** Whether its agent must end each turn with a closing report. */
  mustReport?: boolean;
  /** The changes from an amendment made after the task started. They apply if it restarts clean. */
  onRestart?: Pick<RunTask, 'textHash' | 'agent' | 'role' | 'mustReport' | 'estimateUSD'>;
}

/** Everything that was approved. The run stores it in its log, and executes nothing else. */
export interface RunSpec extends Omit<Graph, 'tasks'> {
  title: string;
  /** The checkout that the run was started from. */
  checkout: string;
  /** The plan's absolute path. */
  planFile: string;
  /** Repository-relative. Null for a plan that lies outside the checkout. */
  planPath: string | null;
  planHash: string;
  configHash: string;
  /** The plan's `file-overlap` warnings, for the report. */
  overlaps: string[];
  /** The parts of the plan that every prompt holds. */
  shared: Span[];
  tasks: RunTask[];
  baseSha: string;
  /** Null on a detached HEAD. */
  baseBranch: string | null;
  branch: string;
  /** With `overrides` applied. */
  config: Config;
  overrides: Overrides;
  /** Patterns of the ignored files that each worktree gets, from the config and `.worktreeinclude`. */
  include: string[];
  /** What one review is expected to cost. */
  reviewEstimateUSD?: number;
  /** The tasks to run before the run pauses, including their dependencies. */
  only?: string[];
  /** Null when nothing will be pushed. */
  push: Push | null;
}

export interface Push {
  remote: string;
  branches: string[];
  /** `HOST/OWNER/NAME`, where pull requests open if the remote is a fork. */
  upstream?: string;
}

/** Choices made for one run, over the config. */
export interface Overrides {
  agent?: string;
  maxParallel?: number;
  keepGoing?: boolean;
  noPullRequests?: boolean;
  /** A cap in tokens for each built-in agent that has none of its own. */
  capTokens?: number;
  /** The name of the run's branch, which must not exist yet. */
  branch?: string;
  /** Runs beside other live runs. */
  alongside?: boolean;
  /** `local`, `docker` or `kubernetes`. */
  runner?: string;
  /** Ids, and ranges such as `2-5`. */
  only?: string[];
}

export const RUNNERS = ['local', 'docker', 'kubernetes'] as const;

export const usesContainers = ({ planloom }: Config) => (planloom.runner ?? 'local') !== 'local';

/** The first `PLANLOOM_SLOT` of each kind of job, so that ports derived from it do not collide. */
export function firstSlots({ concurrency, config }: RunSpec) {
  const review = concurrency + (config.planloom.verifySlots ?? 1);
  return { verify: concurrency, review, prepared: review + concurrency };
}

/**
 * For each task, the expected time of the longest chain that starts with it. With no history each
 * task counts as 1, so this is the chain's length.
 */
export function remainingTimes(tasks: RunTask[]): Map<string, number> {
  const edges = tasks.flatMap((task) => task.needs.map(({ id }) => ({ need: id, task })));
  const dependents = groupBy(edges, ({ need }) => need);
  const dependentsOf = ({ id }: RunTask) => dependents.get(id)?.map(({ task }) => task) ?? [];
  const times = new Map<string, number>();
  for (const task of needsFirst(tasks.toReversed(), dependentsOf)) {
    const after = dependentsOf(task).reduce(
      (most, { id }) => Math.max(most, times.get(id) ?? 0),
      0,
    );
    times.set(task.id, (task.estimateMs ?? 1) + after);
  }
  return times;
}

export const reviewsTasks = ({ planloom }: Config) =>
  planloom.review !== undefined && planloom.review.tasks !== false;
