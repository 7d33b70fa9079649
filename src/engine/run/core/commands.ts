import { Refusal } from '../../base/refusal';
import { formatCost, tasksLabel } from '../../base/words';
import { HUMAN } from '../../plan/graph/graph-task';
import {
  record,
  type Action,
  type Activity,
  type Sent,
  type Steering,
  type TaskCommand,
} from './activity';
import type { Event } from './events';
import type { RunSpec, RunTask } from './spec';
import type { RunState } from './state';
import {
  hasLanded,
  isLeftOut,
  problemOf,
  taskStatus,
  turnOf,
  workOf,
  type TaskState,
} from './task';

// Turns each command into one event: its effect, or its refusal.

/** Why a command is not allowed in the run's current state. Null if it is allowed. */
function whyRefused(state: RunState, command: Steering): string | null {
  if (command.kind === 'pause') return null;
  if (command.kind === 'amend') return whyNotAmended(state, command.spec);
  const task = state.tasks.get(command.task);
  if (!task) return `Run ${state.run} has no task ${command.task}.`;
  if (command.kind === 'tell' && !command.text.trim()) return 'The message is empty.';
  const cause = whyRefusedTo(state, task, command.kind);
  if (cause) return `Task ${command.task} ${cause}`;
  if (command.kind !== 'land-with') return null;
  const later = state.tasks.get(command.with);
  if (!later) return `Run ${state.run} has no task ${command.with}.`;
  if (hasLanded(later) || later.followUp) return `Task ${command.with} has already landed.`;
  if (later.task.agent === HUMAN)
    return `Task ${command.with} is for a person, so no work lands with it.`;
  return state.agenda.dependencies.wouldCycle(later, task)
    ? `Task ${command.with} must come after task ${command.task}.`
    : null;
}

/** Throws a `Refusal`, with every reason, unless all the commands are allowed in this state. */
export function requireEffect(state: RunState, commands: Steering[]): void {
  const causes = commands.flatMap((command) => whyRefused(state, command) ?? []);
  if (causes.length > 0) throw new Refusal(causes.map((message) => ({ message })));
}

/** Why the task cannot take a command now, as the end of a sentence that begins "Task 3". */
export function whyRefusedTo(
  { spec }: RunState,
  task: TaskState,
  kind: TaskCommand['kind'],
): string | null {
  const [status, waiting, leftOut] = [taskStatus(task), problemOf(task, 'wait'), isLeftOut(task)];
  const isManual = task.task.agent === HUMAN;
  if (status === 'skipped' && !(leftOut && kind === 'retry')) {
    return leftOut ? 'was left out. Retry it to take it in again.' : 'was done before the run.';
  }
  if (status === 'merged' && (kind !== 'tell' || isManual)) {
    return isManual ? 'is done.' : 'has landed. Tell its agent what to change.';
  }
  const cap = spec.config.budgets.perSubagentUSD ?? Infinity;
  switch (kind) {
    case 'tell':
      if (isManual) return 'is for a person, so it has no agent to tell. Accept it or skip it.';
      return task.attempt > 0 && task.knownAttemptUSD >= cap
        ? `has spent its perSubagentUSD of ${formatCost(cap)}. Raise that, or accept or retry the task.`
        : null;
    case 'accept':
      if (status === 'running') return 'is running. Stop it first.';
      if (isManual) return status !== 'pending' ? null : 'needs tasks that have not landed.';
      return task.started && status !== 'pending' && !isBetweenBases(task)
        ? null
        : 'has no work to accept yet.';
    case 'retry':
      if (isManual && !leftOut && status !== 'failed')
        return 'is for a person. Accept it or skip it.';
      return status === 'pending' && task.turns.length === 0 ? 'has not started.' : null;
    case 'stop': {
      if (isManual) return 'is for a person, so it has no agent to stop.';
      const continuesByItself = status === 'pending' ? task.attempt > 0 : Boolean(waiting?.until);
      const isUnderWay = ['running', 'completed', 'interrupted'].includes(status);
      return isUnderWay || continuesByItself ? null : 'is not running.';
    }
    case 'skip':
      return null;
    case 'land-with':
      return problemOf(task, 'failure')?.type === 'verify_failed' &&
        task.phase.kind === 'held' &&
        !task.followUp
        ? null
        : 'has not failed verify.';
  }
}

/** Whether a turn began to move the task's worktree to a new base, and did not finish. */
function isBetweenBases(task: TaskState): boolean {
  const turn = turnOf(task);
  if (!turn || problemOf(task, 'conflict')) return false;
  return turn.rebase || (turn.from !== null && turn.from.base_sha !== task.started?.base_sha);
}

/** A run that is stopping its agents takes no command. The sender resumes the run instead. */
const pendingCommands = ({ halt, commands }: RunState, activity: Activity) =>
  activity.error !== null || (halt && halt.reason !== 'conflict')
    ? []
    : activity.commands.filter(({ id }) => !commands.has(id));

/** Whether a command in the inbox names the task. Nothing new then starts for it. */
export const isCommanded = (state: RunState, activity: Activity, { task }: TaskState) =>
  pendingCommands(state, activity).some((sent) => 'task' in sent && sent.task === task.id);

/** Stops whatever is in flight for the task that the oldest command names, and then applies it. */
export function obeyCommand(state: RunState, activity: Activity): Action | null {
  const [sent] = pendingCommands(state, activity);
  if (!sent) return null;
  const message = whyRefused(state, sent);
  if (message) return record({ event: 'run.command_refused', command_id: sent.id, message });
  // A landing cannot be stopped, so an amendment waits for it.
  if (sent.kind === 'amend' && activity.queue.some(({ leaving }) => leaving)) return null;
  const task = 'task' in sent ? state.tasks.get(sent.task) : undefined;
  const work = task && activity.working.get(task.task.id);
  if (work && !work.interrupted) return { kind: 'interrupt', step: work };
  const candidate = activity.queue.find((queued) => task && queued.tasks.includes(task));
  if (candidate && !candidate.dropped && !candidate.leaving) {
    return { kind: 'drop', candidate };
  }
  return work || candidate ? null : record(effectOf(state, sent));
}

const EVENTS = { accept: 'task.accepted', stop: 'task.stopped', skip: 'task.skipped' } as const;

function effectOf(state: RunState, sent: Sent): Event {
  const command_id = sent.id;
  switch (sent.kind) {
    case 'pause':
      return { event: 'run.pausing', command_id };
    case 'amend': {
      const spec = amended(state, sent.spec);
      return { event: 'run.reapproved', spec, plan_copy: sent.planCopy, command_id };
    }
    case 'tell':
      return {
        event: 'task.told',
        task_id: sent.task,
        cause: 'user',
        message: sent.text,
        command_id,
      };
    case 'land-with':
      return { event: 'task.lands_with', task_id: sent.task, with: sent.with, command_id };
    case 'retry':
      return { event: 'task.reset', task_id: sent.task, reason: 'asked', command_id };
    default:
      return { event: EVENTS[sent.kind], task_id: sent.task, command_id };
  }
}

// An amendment applies a changed plan to the tasks that have not started. A task that has started
// takes only its new dependencies, checks and `lands_with`, and one that has landed takes nothing.

/** A manual task that is only waiting does not count as started, so an amendment can change it. */
export const hasStarted = (task: TaskState) =>
  task.attempt > 0 || workOf(task) !== null || task.phase.kind === 'accepted';

export function whyNotAmended({ tasks }: RunState, next: RunSpec): string | null {
  const kept = new Set(next.tasks.map(({ id }) => id));
  const gone = [...tasks].flatMap(([id, task]) => (hasStarted(task) && !kept.has(id) ? id : []));
  return gone.length > 0
    ? `The plan no longer holds ${tasksLabel(gone)}, which had started. Put that back, and skip it if it is not wanted.`
    : null;
}

/** The new spec, in which each started task keeps its progress, its text and its agent. */
function amended({ tasks }: RunState, next: RunSpec): RunSpec {
  const started = (id: string) => {
    const old = tasks.get(id);
    return old && hasStarted(old) ? old.task : undefined;
  };
  const hasEverLanded = (id: string) => Boolean(tasks.get(id)?.landedWork);
  const asItWas = (task: RunTask): RunTask => {
    const old = started(task.id);
    if (!old) return task;
    const { done, isolation } = old;
    const landed = hasEverLanded(task.id) && {
      needs: old.needs.filter(({ id }) => hasEverLanded(id) && started(id)),
      // A follow-up would run these checks, but the user is not shown the commands of a landed task
      // when approving an amendment. The approved ones are therefore kept.
      checks: old.checks,
    };
    const onRestart = task.onRestart ?? briefOf(task);
    return { ...task, ...briefOf(old), done, isolation, ...landed, onRestart };
  };
  return { ...next, tasks: next.tasks.map(asItWas) };
}

/** The parts of a task that say what is asked, and of which agent. */
export function briefOf({ textHash, agent, role, mustReport, estimateUSD }: RunTask) {
  return { textHash, agent, role, mustReport, estimateUSD };
}
