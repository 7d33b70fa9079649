// Which task gets the next turn.
import { formatCost } from '../../base/words';
import {
  isInFlight,
  lowestFree,
  record,
  slotsOf,
  type Action,
  type Activity,
  type Base,
} from './activity';
import { canAfford, capLeftUSD, passesCap, releaseReservation, reserve } from './budget';
import type { Event } from './events';
import { isViable, tipOf } from './landing-queue';
import { isLimited, providerRoom } from './reviews';
import { firstSlots, reviewsTasks, usesContainers, type RunTask } from './spec';
import { groupOf, needsOf, type RunState } from './state';
import { FIRST_TURN, hasLanded, isLeftOut, reviewOf, turnOf, type TaskState } from './task';

/**
 * A pause or `--only` blocks only tasks that have not begun. A rate or usage limit blocks every
 * task of that agent.
 */
export function mayStart(state: RunState, { task, turns }: TaskState): boolean {
  const { pausing, only, named } = state;
  const isChosen = named?.has(task.id) ?? only?.has(task.id) ?? true;
  return (turns.length > 0 || (!pausing && isChosen)) && !isLimited(state, task.agent);
}

export function startTurn(state: RunState, activity: Activity): Action | null {
  const { agenda, spec } = state;
  const taken = slotsOf(activity, 'turn');
  let free = Math.min(spec.concurrency - taken.length, providerRoom(state, activity));

  const reserved = agenda.first('reserved', ({ phase }) => phase.kind === 'ready');
  if (reserved) {
    // The task has a step in flight but is still `ready`, so logging its start failed. That error
    // is about to halt the run.
    if (activity.working.has(reserved.task.id)) return null;
    const base = free > 0 && mayStart(state, reserved) && bestBase(state, activity, reserved);
    if (!base || isInFlight(activity, reserved)) return record(releaseReservation(reserved));
    const slot = activity.prepared.get(reserved.task.id) ?? lowestFree(taken);
    return { kind: 'start', task: reserved, slot, base };
  }
  const holdsSlots = isAboutToFree(state, activity);
  for (const task of candidates(state, holdsSlots)) {
    if (free <= 0) break;
    if (!mayStart(state, task) || isInFlight(activity, task)) continue;
    if (!bestBase(state, activity, task)) {
      if (
        holdsSlots &&
        needsOf(state, task).every((need) => hasLanded(need) || need.phase.kind === 'checking')
      )
        free -= 1;
      continue;
    }
    const refusal = refuseForCap(state, task);
    if (refusal) return record(refusal);
    if (canAfford(state, activity, task)) return record(reserve(state, task));
  }
  return null;
}

/** The tasks that may be able to start, those on the longest path first. */
function candidates({ agenda, spec }: RunState, looksAhead = false) {
  const { drafts, startEarly } = spec.config.planloom;
  return agenda.tasks(
    drafts
      ? 'draftable'
      : looksAhead || startEarly || agenda.dependencies.hasGroups
        ? 'nearlyReady'
        : 'ready',
  );
}

/** A task that could start now. If nothing is running either, the budget is what holds it back. */
export const firstStartable = (state: RunState, activity: Activity) =>
  [...candidates(state)].find((task) => mayStart(state, task) && bestBase(state, activity, task));

/**
 * What the task's next turn can start on. Each task that it depends on is taken as it has landed,
 * or else as it has finished, or else as its draft. Null while one of those is not good enough.
 */
function bestBase(state: RunState, { queue }: Activity, task: TaskState): Base | null {
  const { startEarly, drafts } = state.spec.config.planloom;
  const base: Base = { sha: state.tipSha, queued: [], borrowed: [] };
  if (state.agenda.isReady(task) || turnOf(task)?.keepsBase) return base;
  const group = groupOf(state, task);
  const canBeEarly = task.task.isolation === 'worktree' && !task.followUp;
  // After its first turn, a task needs the real work to make any progress.
  const draftedNeeds =
    (drafts && canBeEarly && task.turns.length === 0 && task.task.draftedNeeds) || [];
  const viable = queue.filter(isViable);
  let last = -1;
  for (const need of state.agenda.dependencies.ancestorsOf(task, (other) => !hasLanded(other))) {
    const {
      phase,
      task: { id, draft },
    } = need;
    const mayDraft = draftedNeeds.includes(id);
    const mayUseWork = group.includes(need)
      ? startEarly || reviewOf(need)?.state === 'passed'
      : canBeEarly &&
        (startEarly || mayDraft) &&
        !task.learnedNeeds.includes(id) &&
        !task.awaited.includes(id);
    if (phase.kind === 'checking' && mayUseWork) {
      const at = viable.findIndex(({ tasks }) => tasks.includes(need));
      last = Math.max(last, at);
      // The dependency is about to be rebased or held, so its current commits are not a stable
      // base.
      if (
        at === -1 &&
        queue.some(({ tasks, stage }) => tasks.includes(need) || stage.kind === 'rebasing')
      )
        return null;
      if (at === -1) base.borrowed.push({ task: need, work: phase.work });
    } else if (mayDraft && draft && (phase.kind === 'ready' || phase.kind === 'working')) {
      base.borrowed.push({ task: need, work: null });
    } else return null;
  }
  const ahead = viable.slice(0, last + 1);
  const sha = last === -1 ? base.sha : ahead.map(tipOf).at(-1);
  return sha
    ? { ...base, sha, queued: ahead.flatMap(({ tasks }) => tasks.map((queued) => queued.task.id)) }
    : null;
}

/** The old base that a further turn stays on. Null if the turn starts on the best base, as most do. */
export function keptBase(task: TaskState, canMove: boolean): string | null {
  const { from, rebase, keepsBase } = turnOf(task) ?? FIRST_TURN;
  // An agent that is in the middle of resolving a conflict finishes that first.
  return from && !rebase && (keepsBase || !canMove || task.resolving) ? from.base_sha : null;
}

/** Whether the queue is about to make a dependent task ready. A slot is then kept free for that task. */
function isAboutToFree({ spec: { config } }: RunState, { queue }: Activity): boolean {
  const { verify, startEarly } = config.planloom;
  if (startEarly && queue.some(({ stage }) => stage.kind === 'rebasing')) return true;
  return (
    queue.length > 0 &&
    !verify &&
    !reviewsTasks(config) &&
    queue.every(({ stage }) => stage.kind !== 'checking')
  );
}

function refuseForCap({ spec: { config } }: RunState, task: TaskState): Event | null {
  const { id, estimateUSD } = task.task;
  const isFurther = turnOf(task)?.sameAttempt;
  const cap = `perSubagentUSD, ${formatCost(config.budgets.perSubagentUSD ?? null)}`;
  if (isFurther ? capLeftUSD(config, task) > 0 : !passesCap(config, estimateUSD)) return null;
  return {
    event: 'task.failed',
    task_id: id,
    error_type: 'budget_exceeded',
    error_message: isFurther
      ? `It needs a further turn, but has spent all of ${cap}.`
      : `Its estimate of ${formatCost(estimateUSD)} is above ${cap}.`,
    actual_cost_usd: 0,
  };
}

/** A task with at most this many characters costs less in an existing session than in a new one. */
const SHORT_TASK = 600;
const MOST_TASKS_IN_A_SESSION = 12;
const MOST_OF_THE_CONTEXT = 0.5;

export const isShort = ({ body }: RunTask) => body.end - body.start <= SHORT_TASK;

/** With `continueSessions`, the dependency whose session a short task continues. */
export function sessionToContinue({ spec, tasks }: RunState, task: TaskState): string | undefined {
  const { agent, role, needs } = task.task;
  if (!spec.config.planloom.continueSessions || task.attempt > 0 || !isShort(task.task))
    return undefined;
  return needs.findLast(({ id }) => {
    const need = tasks.get(id);
    if (!need?.session || isLeftOut(need) || need.task.agent !== agent || need.task.role !== role)
      return false;
    const { contextTokens, contextWindow } = need.session;
    const isFull = Number(contextTokens) > Number(contextWindow) * MOST_OF_THE_CONTEXT;
    return !isFull && need.sessionTasks < MOST_TASKS_IN_A_SESSION;
  })?.id;
}

const isUnderWay = (task: TaskState) =>
  hasLanded(task) || task.phase.kind === 'working' || task.phase.kind === 'checking';

/**
 * Sets up a task's worktree while its dependencies are still running, at most one for each slot.
 * This happens only with `startEarly` or several `verifySlots`, where the user has already chosen
 * to spend extra work to save time.
 */
export function prepareAhead(state: RunState, activity: Activity): Action | null {
  const { config, concurrency } = state.spec;
  const { setup, startEarly, verifySlots = 1 } = config.planloom;
  if (!setup || !(startEarly || verifySlots > 1) || usesContainers(config)) return null;
  const { prepared, working } = activity;
  const unused = [...prepared.keys()].filter((id) => state.tasks.get(id)?.phase.kind === 'ready');
  if (unused.length >= concurrency || working.size === 0) return null;
  const task = state.agenda.first(
    'unstarted',
    (next) =>
      !prepared.has(next.task.id) &&
      mayStart(state, next) &&
      needsOf(state, next).every(isUnderWay),
  );
  if (!task) return null;
  const taken = [...prepared.values(), ...slotsOf(activity, 'turn')];
  return { kind: 'prepare', task, slot: lowestFree(taken, firstSlots(state.spec).prepared) };
}
