import type { RunSpec } from '../../src/engine/run/core/spec';

const RUN_ID = '01ARZ3NDEKTSV4RRFFQ69G5FAV';

export const startOf = (spec: RunSpec) =>
  ({
    event: 'run.started',
    spec,
    plan_copy: 'plan.md',
    state_path: '/repo/state',
    worktrees_path: '/repo/worktrees',
  }) as const;

export const stamped = (event, seq, now = 0) => ({
  schema_version: 3,
  ts: new Date(now).toISOString(),
  runId: RUN_ID,
  seq,
  ...event,
});
