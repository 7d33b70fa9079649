import { unique } from '../../base/collections';
import { roundUSD, totalUSD } from '../../base/money';
import { Agenda } from './agenda';
import type { EventOf, Logged, RunEvent } from './events';
import { applyToTask, spendReservation } from './fold-task';
import type { RunSpec, RunTask } from './spec';
import { RunState, taskIn } from './state';
import { hasLanded, TaskState } from './task';
import { phaseAfterApproval, phaseAfterResume } from './transitions';

export function fold(events: Logged[]): RunState {
  const [first] = events;
  if (first?.event !== 'run.started') throw new Error('The log does not begin with run.started.');
  const state = new RunState(first);
  for (const event of events) apply(state, event);
  return state;
}

/** Changes `state` in place, so that a long log folds in linear time. */
export function apply(state: RunState, event: Logged): void {
  if (event.seq !== state.seq + 1) {
    throw new Error(`The log is damaged: event ${event.seq} follows event ${state.seq}.`);
  }
  state.seq = event.seq;
  if ('command_id' in event && event.command_id) {
    state.commands.set(
      event.command_id,
      event.event === 'run.command_refused' ? event.message : null,
    );
  }
  if (!('task_id' in event)) return applyToRun(state, event);
  for (const each of event.event === 'task.merged' ? landingsIn(event) : [event]) {
    const task = taskIn(state, each.task_id);
    const before = addedEdgesOf(task);
    applyToTask(state, task, each);
    if (addedEdgesOf(task) === before) state.agenda.update(task);
    else dependenciesChanged(state);
  }
}

/** `--only` covers all that the chosen tasks need or land with, also what is learned during the run. */
function dependenciesChanged(state: RunState): void {
  const { tasks, only } = state;
  state.agenda = new Agenda([...tasks.values()]);
  const isOpen = (task?: TaskState): task is TaskState => task !== undefined && !hasLanded(task);
  // A set's iterator also visits what is added to it meanwhile.
  for (const id of only ?? []) {
    const chosen = tasks.get(id);
    if (!isOpen(chosen)) continue;
    const { task, learnedNeeds, landsWith } = chosen;
    const needs = [...task.needs.map((need) => need.id), ...learnedNeeds];
    for (const other of [...needs, landsWith ?? task.landsWith?.id ?? ''])
      if (isOpen(tasks.get(other))) only?.add(other);
  }
}

const addedEdgesOf = ({ learnedNeeds, awaited, landsWith }: TaskState) =>
  `${learnedNeeds.length} ${awaited.join()} ${landsWith}`;

/** The tasks of a group land in one event, so that a crash cannot come between them. */
function landingsIn(event: Logged<EventOf<'task.merged'>>) {
  const { landed_with: earlier = [] } = event;
  return [
    ...earlier.map((part) => ({ ...event, ...part, verified: undefined, flaky: undefined })),
    event,
  ];
}

function applyToRun(state: RunState, event: Logged<RunEvent>): void {
  switch (event.event) {
    case 'run.started':
    case 'run.reapproved':
      state.planCopy = event.plan_copy;
      return loadSpec(state, event.spec);
    case 'run.resumed':
      return resume(state, event);
    case 'run.halting':
      state.halt = { reason: event.reason, message: event.message };
      return;
    case 'run.halt_lifted':
      state.halt = null;
      return;
    case 'run.pausing':
      state.pausing = true;
      return;
    case 'run.command_refused':
      return;
    case 'run.halted':
    case 'run.succeeded':
      state.outcome = event.event === 'run.halted' ? 'halted' : 'succeeded';
      state.endedAt = event.ts;
      return;
    case 'run.review_started':
      state.finalReview.isRunning = true;
      state.finalReview.count += 1;
      return;
    case 'run.reviewed':
      return endFinalReview(state, event);
    case 'run.branch_moving':
      state.moving = event;
      return;
    case 'run.history_ordered':
      for (const { task_id, new: commits } of event.commits) {
        taskIn(state, task_id).landed = commits;
      }
      return branchMoved(state, event.new_sha);
    case 'run.plan_ticked':
      return branchMoved(state, event.feature_branch_sha);
    case 'run.merging':
    case 'run.merge_dropped':
      state.merging = event.event === 'run.merging' ? event : null;
      return;
    case 'run.merged':
      for (const copy of event.commits) taskIn(state, copy.task_id).landed = copy.new;
      if (!state.mergedSha) state.forkSha = event.onto_sha;
      state.mergedSha = event.sha;
      state.merging = null;
      return branchMoved(state, event.sha);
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

function endFinalReview(state: RunState, event: Logged<EventOf<'run.reviewed'>>): void {
  const { finalReview: review, spec } = state;
  const { verdict, findings, owners, actual_cost_usd: costUSD, message = '' } = event;
  review.isRunning = false;
  review.costUSD = totalUSD([review.costUSD, costUSD]);
  state.spentUSD = roundUSD(state.spentUSD + (costUSD ?? spec.reviewEstimateUSD ?? 0));
  if (verdict === 'stopped') return;
  review.until = event.until ?? null;
  if (review.until) return void (review.waits += 1);
  if (verdict === 'failed') return void review.failures.push(message);
  review.failures = [];
  review.waits = 0;
  review.verdict = verdict;
  review.verdictSeq = event.seq;
  review.findings = findings.map((finding, at) => ({ ...finding, task: owners[at] ?? null }));
  const hasRounds =
    verdict === 'changes' && review.rounds < (spec.config.planloom.review?.rounds ?? 0);
  review.untold = hasRounds ? unique(owners.flatMap((id) => id ?? [])) : [];
  if (review.untold.length > 0) review.rounds += 1;
}

function branchMoved(state: RunState, sha: string): void {
  state.tipSha = sha;
  state.moving = null;
}

function resume(state: RunState, event: Logged<EventOf<'run.resumed'>>): void {
  // If the user paused before all the tasks chosen with `--only` had landed, that choice still holds.
  const isLeft = (task: TaskState) => state.only?.has(task.task.id) && !hasLanded(task);
  const pausedEarly = state.pausing && [...state.tasks.values()].some(isLeft);
  if (state.halt?.reason === 'paused' && !pausedEarly && !event.named) state.only = null;
  state.named = event.named ? new Set(event.named) : null;
  state.hasResumed = true;
  state.finalReview.failures = [];
  state.finalReview.waits = 0;
  state.halt = state.outcome = state.endedAt = null;
  state.pausing = false;
  branchMoved(state, event.feature_branch_sha);
  for (const task of state.tasks.values()) {
    task.overBudget = false;
    task.phase = phaseAfterResume(task, event.ts);
    state.agenda.update(task);
  }
}

function loadSpec(state: RunState, spec: RunSpec): void {
  const before = state.tasks;
  const ever = new Map([...state.dropped, ...before.values()].map((old) => [old.task.id, old]));
  // A limit applies only to the agent that reached it.
  if (spec.config.planloom.review?.agent !== state.spec.config.planloom.review?.agent)
    state.finalReview.until = null;
  state.spec = spec;
  state.tasks = new Map();
  for (const task of spec.tasks) {
    const old = ever.get(task.id);
    if (old && before.has(task.id) && keepsProgress(old, task)) {
      before.delete(task.id);
      // The same object is kept, since work in flight during an amendment refers to it.
      state.tasks.set(task.id, updated(old, task, spec));
    } else state.tasks.set(task.id, replacing(old, task));
  }
  for (const gone of before.values()) {
    if (gone.reservation) spendReservation(state, gone, gone.reservation.actualUSD);
    if (gone.attempt > 0) state.dropped.push(gone);
  }
  dependenciesChanged(state);
}

function updated(old: TaskState, task: RunTask, { config }: RunSpec): TaskState {
  const phase = phaseAfterApproval(old, task, config);
  if (phase.kind !== old.phase.kind) old.spans = [];
  // One agent cannot continue another's session.
  if (old.task.agent !== task.agent) old.session = null;
  old.phase = phase;
  old.task = task;
  return old;
}

/** A new task that continues the old one's numbering, so that their logs do not collide. */
function replacing(old: TaskState | undefined, task: RunTask): TaskState {
  const fresh = new TaskState(task);
  if (!old) return fresh;
  fresh.attempt = old.attempt;
  fresh.starts = old.starts;
  fresh.reviews.count = old.reviews.count;
  return fresh;
}

/**
 * Whether a task keeps its progress in a changed plan. Its text must be the same and, unless it has
 * landed, so must its ticked state.
 */
export const keepsProgress = (old: TaskState, next: RunTask) =>
  old.task.textHash === next.textHash &&
  (old.phase.kind === 'landed' || old.followUp !== null || old.task.done === next.done);
