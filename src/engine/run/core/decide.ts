import { formatCost } from '../../base/format';
import { budgetHalt, coverOverrun, fits, passesCap, release, reserve } from './budget';
import type { Event } from './events';
import { hasLanded, taskIn, type RunState, type TaskState } from './state';
import type { HaltReason } from './status';

/** The work that this process has in flight. It is not logged, so a resume starts with none. */
export interface Activity {
  working: Map<string, { slot: number; costUSD: number | null }>;
  landing: string | null;
  /** The order to stop all of the above has been given. */
  stopping: boolean;
  cancelled: boolean;
  /** Why the engine itself cannot go on. */
  error: string | null;
}

export type Action =
  | { kind: 'record'; event: Event }
  | { kind: 'start' | 'adopt'; task: TaskState; slot: number }
  | { kind: 'land'; task: TaskState }
  | { kind: 'stop' }
  | { kind: 'finish'; outcome: 'halted' | 'succeeded' };

export const idleActivity = (): Activity => ({
  working: new Map(),
  landing: null,
  stopping: false,
  cancelled: false,
  error: null,
});

const record = (event: Event): Action => ({ kind: 'record', event });
const halt = (reason: Exclude<HaltReason, 'crashed'>, message: string) =>
  record({ event: 'run.halting', reason, message });
const isBusy = ({ working, landing }: Activity) => working.size > 0 || landing !== null;

/** The one next thing to do, or null to wait for the work in flight. */
export function decide(state: RunState, activity: Activity): Action | null {
  if (state.outcome) return null;
  const action = adopt(state, activity) ?? account(state, activity) ?? react(state, activity);
  if (action) return action;
  if (state.halt) return windDown(state, activity);
  return land(state, activity) ?? start(state, activity) ?? conclude(state, activity);
}

function adopt(state: RunState, { working, error }: Activity): Action | null {
  if (error !== null) return null;
  const task = state.agenda.first('running', (t) => !working.has(t.task.id));
  return task ? { kind: 'adopt', task, slot: task.started?.slot ?? 0 } : null;
}

function account(state: RunState, activity: Activity): Action | null {
  for (const [id, { costUSD }] of activity.working) {
    const task = taskIn(state, id);
    const event = task.status === 'running' && coverOverrun(state, task, costUSD ?? 0);
    if (event) return record(event);
  }
  const over = state.agenda.first(
    'reserved',
    ({ reservation, status }) => status !== 'running' && (reservation?.used || state.halt),
  );
  return over ? record(release(over)) : null;
}

/** Turns a cancel, a failure, an overrun or a conflict into a retry or a halt. */
function react(state: RunState, { cancelled, error }: Activity): Action | null {
  if (state.halt && state.halt.reason !== 'conflict') return null;
  if (error !== null) return halt('error', error);
  if (cancelled) return halt('cancelled', 'The run was cancelled.');
  const { retries, keepGoing } = state.spec.config.planloom;
  for (const { task, overBudget, failure, retriesUsed, status } of state.agenda.tasks(
    'needsAttention',
  )) {
    if (overBudget) return halt('budget', `Task ${task.id} does not fit the run's budget.`);
    if (status === 'conflict' && !state.halt) {
      return halt('conflict', `Task ${task.id} conflicts with what has landed.`);
    }
    if (!failure || failure.seen) continue;
    if (failure.carry && retriesUsed < retries) {
      return record({ event: 'task.reset', task_id: task.id, reason: 'retry' });
    }
    if (!keepGoing) return halt('failure', `Task ${task.id} failed.`);
  }
  return null;
}

function windDown(state: RunState, activity: Activity): Action | null {
  if (!isBusy(activity)) return { kind: 'finish', outcome: 'halted' };
  // A conflict lets the agents in flight finish while the user reviews.
  return state.halt?.reason === 'conflict' || activity.stopping ? null : { kind: 'stop' };
}

function land(state: RunState, { landing, working }: Activity): Action | null {
  if (landing !== null) return null;
  const task = state.agenda.first('landable', (t) => !working.has(t.task.id));
  return task ? { kind: 'land', task } : null;
}

function start(state: RunState, { working, landing }: Activity): Action | null {
  const { agenda } = state;
  const { concurrency, config } = state.spec;
  const taken = new Set([...working.values()].map(({ slot }) => slot));
  let slot = 0;
  while (taken.has(slot)) slot += 1;
  let free = concurrency - working.size;

  const reserved = agenda.first('reserved', ({ status }) => status === 'pending');
  if (reserved) {
    // Logging its start has failed. That error halts the run in a moment.
    if (working.has(reserved.task.id)) return null;
    const startable = free > 0 && agenda.isReady(reserved);
    return startable ? { kind: 'start', task: reserved, slot } : record(release(reserved));
  }
  // Without `verify` a landing takes moments, so a task that waits only for that keeps its turn.
  const landsAtOnce = landing !== null && !config.planloom.verify;
  const overrunUSD = uncoveredUSD(state, working);
  for (const task of agenda.tasks(landsAtOnce ? 'nearlyReady' : 'ready')) {
    if (free <= 0) break;
    const { id, estimateUSD } = task.task;
    if (working.has(id) || landing === id) continue;
    if (!agenda.isReady(task)) free -= 1;
    else if (passesCap(config, estimateUSD)) return record(refuseEstimate(state, task));
    else if (fits(state, estimateUSD + overrunUSD)) return record(reserve(state, task));
  }
  return null;
}

/** What agents that are being stopped at their cap have spent beyond their reservations. */
function uncoveredUSD(state: RunState, working: Activity['working']): number {
  let sum = 0;
  for (const [id, { costUSD }] of working) {
    const { reservation } = taskIn(state, id);
    if (reservation) sum += Math.max(0, (costUSD ?? 0) - reservation.usd);
  }
  return sum;
}

const refuseEstimate = ({ spec }: RunState, { task }: TaskState): Event => ({
  event: 'task.failed',
  task_id: task.id,
  error_type: 'budget_exceeded',
  error_message: `Its estimate of ${formatCost(task.estimateUSD)} is above perSubagentUSD, ${formatCost(spec.config.budgets.perSubagentUSD ?? null)}.`,
  actual_cost_usd: 0,
});

function conclude(state: RunState, activity: Activity): Action | null {
  if (isBusy(activity)) return null;
  const left = [...state.tasks.values()].filter((task) => !hasLanded(task));
  if (left.length === 0) return { kind: 'finish', outcome: 'succeeded' };
  const unfunded = state.agenda.first('ready');
  if (unfunded) return record(budgetHalt(state, unfunded));
  const failed = left.filter(({ failure }) => failure).map(({ task }) => task.id);
  if (failed.length === 0) return halt('failure', 'Interrupted tasks are waiting to be confirmed.');
  return halt('failure', `${failed.length > 1 ? 'Tasks' : 'Task'} ${failed.join(', ')} failed.`);
}
