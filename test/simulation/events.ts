import type { EventOf } from '../../src/engine/run/core/events';
import type { RunSpec } from '../../src/engine/run/core/spec';
import type { RunState, TaskState } from '../../src/engine/run/core/state';
import { shaOf } from './specs';

const RUN_ID = '01ARZ3NDEKTSV4RRFFQ69G5FAV';

export const startOf = (spec: RunSpec) =>
  ({
    event: 'run.started',
    spec,
    plan_copy: 'plan.md',
    state_path: '/repo/state',
    worktrees_path: '/repo/worktrees',
  }) as const;

export const stamped = (event, seq) => ({
  schema_version: 1,
  ts: '2030-01-01T00:00:00.000Z',
  runId: RUN_ID,
  seq,
  ...event,
});

export const completionOf = (
  state: RunState,
  { task }: TaskState,
  costUSD: number | null,
): EventOf<'task.completed'> => ({
  event: 'task.completed',
  task_id: task.id,
  base_sha: state.tipSha,
  task_branch_tip_sha: shaOf(state.seq),
  task_branch_name: task.id,
  commit_shas: [shaOf(state.seq)],
  actual_cost_usd: costUSD,
  has_merges: false,
  changed_files: task.writes,
  missing_files: [],
});

export const landingOf = (
  state: RunState,
  { task }: TaskState,
  sha: string,
): EventOf<'run.branch_moving'> => ({
  event: 'run.branch_moving',
  from_sha: state.tipSha,
  to_sha: sha,
  then: {
    event: 'task.merged',
    task_id: task.id,
    feature_branch_sha_after_merge: sha,
    commit_shas: [sha],
  },
});
