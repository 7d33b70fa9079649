import { Agenda } from './agenda';
import type { Logged, RunEvent } from './events';
import { applyToTask, freshTask, keepsProgress, settle } from './fold-task';
import type { RunSpec } from './spec';
import { taskIn, type RunState } from './state';

export function fold(events: Logged[]): RunState {
  const [first] = events;
  if (first?.event !== 'run.started') throw new Error('The log does not begin with run.started.');
  const state: RunState = {
    run: first.runId,
    seq: first.seq - 1,
    spec: first.spec,
    planCopy: first.plan_copy,
    statePath: first.state_path,
    worktreesPath: first.worktrees_path,
    tasks: new Map(),
    agenda: new Agenda([]),
    dropped: [],
    tipSha: first.spec.baseSha,
    moving: null,
    spentUSD: 0,
    reservedUSD: 0,
    halt: null,
    outcome: null,
    startedAt: first.ts,
    endedAt: null,
    setUps: new Map(),
    saved: [],
    builtBranches: new Map(),
    pullRequests: [],
    notes: [],
  };
  for (const event of events) apply(state, event);
  return state;
}

/** Changes `state` in place, so that a long log folds in linear time. */
export function apply(state: RunState, event: Logged): void {
  if (event.seq !== state.seq + 1) {
    throw new Error(`The log is damaged: event ${event.seq} follows event ${state.seq}.`);
  }
  state.seq = event.seq;
  if (!('task_id' in event)) return applyToRun(state, event);
  const task = taskIn(state, event.task_id);
  applyToTask(state, task, event);
  state.agenda.update(task);
}

function applyToRun(state: RunState, event: Logged<RunEvent>): void {
  switch (event.event) {
    case 'run.started':
    case 'run.reapproved':
      state.planCopy = event.plan_copy;
      return loadSpec(state, event.spec);
    case 'run.resumed':
      Object.assign(state, { halt: null, outcome: null, endedAt: null, moving: null });
      state.tipSha = event.feature_branch_sha;
      for (const task of [...state.agenda.tasks('needsAttention')]) {
        task.overBudget = false;
        if (task.failure) task.failure.seen = true;
        state.agenda.update(task);
      }
      return;
    case 'run.halting':
      state.halt = { reason: event.reason, message: event.message };
      return;
    case 'run.halted':
    case 'run.succeeded':
      state.outcome = event.event === 'run.halted' ? 'halted' : 'succeeded';
      state.endedAt = event.ts;
      return;
    case 'run.branch_moving':
      state.moving = event;
      return;
    case 'run.history_ordered':
      for (const { task_id, new: commits } of event.commits) {
        taskIn(state, task_id).landed = commits;
      }
      return void Object.assign(state, { tipSha: event.new_sha, moving: null });
    case 'run.plan_ticked':
      return void Object.assign(state, { tipSha: event.feature_branch_sha, moving: null });
    case 'run.worktree_set_up':
      return void state.setUps.set(event.worktree_path, event);
    case 'run.work_saved':
      return void state.saved.push(event);
    case 'run.branch_built':
      return void state.builtBranches.set(event.branch, event.sha);
    case 'run.pull_request_opened': {
      const { workstream, head, base, url } = event;
      return void state.pullRequests.push({ workstream, head, base, url });
    }
    case 'run.note':
      if (!state.notes.includes(event.message)) state.notes.push(event.message);
  }
}

function loadSpec(state: RunState, spec: RunSpec): void {
  const before = state.tasks;
  // A task that comes back counts on, since each attempt has a log of its own.
  const attempts = new Map(
    [...state.dropped, ...before.values()].map((t) => [t.task.id, t.attempt]),
  );
  state.spec = spec;
  state.tasks = new Map();
  for (const task of spec.tasks) {
    const old = before.get(task.id);
    if (old && keepsProgress(old, task)) {
      before.delete(task.id);
      state.tasks.set(task.id, { ...old, task });
    } else {
      state.tasks.set(task.id, { ...freshTask(task), attempt: attempts.get(task.id) ?? 0 });
    }
  }
  for (const gone of before.values()) {
    if (gone.reservation) settle(state, gone, gone.reservation.actualUSD);
    if (gone.attempt > 0) state.dropped.push(gone);
  }
  state.agenda = new Agenda([...state.tasks.values()]);
}
