// The actions that take several effects. Each passes the effects' results to the core, and logs the
// events that the core returns.
import { verdictIn } from '../../agents/review';
import { messageOf } from '../../base/refusal';
import { hasSucceeded, type JobStatus } from '../../jobs/job';
import { Stopped, TaskFailure } from '../context/failure';
import type { Action } from '../core/activity';
import { finalReviewCapUSD, supervisorCapUSD } from '../core/budget';
import { checksFor } from '../core/checks';
import type { EventOf, Move } from '../core/events';
import { taskBranch } from '../core/names';
import {
  afterCollecting,
  afterTurn,
  conflictEvent,
  endingOf,
  failureEvent,
  verdictOf,
  type Ending,
} from '../core/outcomes';
import { keptBase, sessionToContinue } from '../core/starts';
import {
  FIRST_TURN,
  lastReport,
  problemOf,
  turnOf,
  type Conflict,
  type TaskState,
} from '../core/task';
import type { AgentControls, Driver } from './effects';

/**
 * Throws if a disk is full, so that the run halts without failing the task and a resume repeats the
 * step.
 */
export function requireRoom({ effects }: Driver): void {
  const problem = effects.fullDisk();
  if (problem) throw new Error(problem);
}

/** Runs a turn and collects its work. With no `start`, it adopts the turn that is running. */
export async function runTurn(
  driver: Driver,
  task: TaskState,
  start: (Action & { kind: 'start' }) | null,
  controls: AgentControls,
): Promise<void> {
  const { state, effects, record } = driver;
  let status: JobStatus;
  try {
    if (start && !(await beginTurn(driver, start, controls.signal))) return;
    status = await effects.runAgent(
      task,
      start && { slot: start.slot, capUSD: supervisorCapUSD(state, task) },
      controls,
    );
  } catch (error) {
    if (error instanceof Stopped)
      return record({ event: 'task.reset', task_id: task.task.id, reason: 'unstarted' });
    if (!(error instanceof TaskFailure)) throw error;
    requireRoom(driver);
    return record(failureEvent(task, error.failure, { actual_cost_usd: 0 }));
  }
  controls.onProgress(status);
  // A supervisor may have died because it had no room to record the end.
  if (status.state !== 'ended') requireRoom(driver);
  const events = afterTurn(state, task, status, effects.now());
  if (events.length === 0) return collectWork(driver, task, endingOf(status));
  for (const event of events) record(event);
  if (problemOf(task, 'failure')) requireRoom(driver);
}

/** Puts the task's worktree on its base. Returns false if that conflicts, and a person must resolve it. */
async function beginTurn(
  { state, effects, record }: Driver,
  { task, slot, base }: Action & { kind: 'start' },
  signal: AbortSignal,
): Promise<boolean> {
  const { id: task_id, slug } = task.task;
  const { folder, canMove } = effects.placeFor(task, base);
  const kept = keptBase(task, canMove);
  record({
    event: 'task.started',
    task_id,
    worktree_path: folder,
    branch: taskBranch(state.run, slug),
    base_sha: kept ?? base.sha,
    preflight_cost_estimate_usd: task.reservation?.usd ?? 0,
    slot,
    early_on: !kept && base.queued.length > 0 ? base.queued : undefined,
    session_from: sessionToContinue(state, task),
  });
  if (!kept && base.borrowed.length > 0) {
    const borrowed = await effects.borrow(base);
    const early_on = base.borrowed.flatMap(({ task: { task }, work }) =>
      work ? { task_id: task.id, tip_sha: work.tip } : [],
    );
    record({ event: 'task.borrowed', task_id, ...borrowed, early_on });
  }
  const onto = task.started?.base_sha ?? base.sha;
  const { from, rebase } = turnOf(task) ?? FIRST_TURN;
  if (from && !rebase && from.base_sha !== onto) {
    const { base: base_sha, tip: tip_sha, commits, changed } = await effects.setAside(task, from);
    record({
      event: 'task.set_aside',
      task_id,
      base_sha,
      tip_sha,
      commit_shas: commits,
      changed_files: changed,
    });
  }
  const found = await effects.openWorktree(task, { owner: task.task, slot, cwd: folder, signal });
  const turn = turnOf(task);
  if (found && !turn?.resolves) {
    const conflict: Conflict = { kind: 'conflict', onto, ...found };
    record(conflictEvent(task, conflict, await effects.presentConflict(task, conflict)));
    return false;
  }
  const { stages = [], porcelain = '' } = found ?? {};
  if (turn?.rebase)
    record({ event: 'task.rebased', task_id, onto_sha: onto, index_stages: stages, porcelain });
  return true;
}

/** Collects a worktree, either at the end of a turn or because a person has accepted it. */
export async function collectWork(driver: Driver, task: TaskState, ending: Ending): Promise<void> {
  const { state, effects, record } = driver;
  const message = ending.reply?.report?.commit_message ?? lastReport(task)?.commit_message;
  const result = await effects.collect(
    task,
    checksFor(state.spec.config, task, 'collecting'),
    message,
  );
  if (!('kind' in result)) return record(afterCollecting(state.run, task, result, ending));
  if (result.kind === 'conflict') {
    return record({
      ...conflictEvent(task, result, await effects.presentConflict(task, result)),
      ...ending,
    });
  }
  requireRoom(driver);
  record(failureEvent(task, result, ending));
}

/** Runs a review in `slot`. With no slot, it adopts the review that is running. */
export async function runReview(
  driver: Driver,
  task: TaskState,
  slot: number | null,
  controls: AgentControls,
): Promise<void> {
  const { state, effects, record } = driver;
  const agent = state.spec.config.planloom.review?.agent ?? '';
  if (slot !== null) record({ event: 'task.review_started', task_id: task.task.id, agent, slot });
  const launch = slot === null ? null : { slot, capUSD: supervisorCapUSD(state, task) };
  const job = effects.runAgent(task, launch, controls);
  const verdict = await verdictAfter(driver, job, task.reviews.failures, controls);
  record({ event: 'task.reviewed', task_id: task.task.id, ...verdict });
}

/** Runs the final review, or adopts the one that is running. */
export async function runFinalReview(driver: Driver, controls: AgentControls): Promise<void> {
  const { state, effects, record } = driver;
  const agent = state.spec.config.planloom.review?.agent ?? '';
  const launch = state.finalReview.isRunning ? null : { slot: 0, capUSD: finalReviewCapUSD(state) };
  if (launch) record({ event: 'run.review_started', agent });
  const job = effects.runFinalReview(launch, controls);
  const ended = await verdictAfter(driver, job, state.finalReview.waits, controls);
  const { verdict, findings, actual_cost_usd, message, until } = ended;
  const owners = await effects.ownersOf(findings);
  record({ event: 'run.reviewed', verdict, findings, owners, actual_cost_usd, message, until });
}

/** Waits for a reviewer's job, and returns what to log of it. One that never started costs nothing. */
async function verdictAfter(
  driver: Driver,
  job: Promise<JobStatus>,
  waits: number,
  controls: AgentControls,
): Promise<Omit<EventOf<'task.reviewed'>, 'event' | 'task_id'>> {
  const nothing = { findings: [], actual_cost_usd: 0 };
  let status: JobStatus;
  try {
    status = await job;
  } catch (error) {
    if (error instanceof Stopped) return { ...nothing, verdict: 'stopped' };
    if (!(error instanceof TaskFailure)) throw error;
    requireRoom(driver);
    return { ...nothing, verdict: 'failed', message: error.message };
  }
  controls.onProgress(status);
  const { actual_cost_usd, agent_ended_at } = endingOf(status);
  const stated = hasSucceeded(status) ? verdictIn(status.answer ?? '') : undefined;
  const verdict = verdictOf(driver.state, waits, status, stated, driver.effects.now());
  return { findings: [], ...verdict, actual_cost_usd, agent_ended_at };
}

/** Logs a move before and after it, so that a resume can tell whether it happened. */
export async function moveLogged({ effects, record }: Driver, move: Move): Promise<boolean> {
  const { from_sha: from, to_sha: to, then } = move;
  const moved =
    from === to ||
    (await effects.moveBranch(from, to, () => record({ event: 'run.branch_moving', ...move })));
  if (moved) record(then);
  return moved;
}

/** What to tell the user if one of the last steps fails. None of them undoes anything that has landed. */
const FINAL_MOVES = [
  ['order', 'The history stays in the order of landing'],
  ['tick', 'The steps in the plan were not ticked'],
] as const;

/** Ends a run that has nothing in flight. A resume may repeat every step. */
export async function finishRun(driver: Driver, outcome: 'halted' | 'succeeded'): Promise<void> {
  const { state, activity, effects, record } = driver;
  for (const [step, consequence] of outcome === 'succeeded' ? FINAL_MOVES : []) {
    try {
      const move = await effects.finalMove(step);
      if (move && !(await moveLogged(driver, move)))
        throw new Error(`someone moved ${state.spec.branch}.`);
    } catch (error) {
      record({
        event: 'run.note',
        message: `${consequence}: ${effects.hideSecrets(messageOf(error))}`,
      });
    }
  }
  if (outcome === 'succeeded' && activity.cancelled) return;
  await effects.finish(outcome);
  record({ event: `run.${outcome}` });
}
