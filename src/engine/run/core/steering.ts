// Turns each command into one event: its effect, or its refusal.
import { Refusal } from '../../base/refusal';
import { formatCost } from '../../base/words';
import { HUMAN } from '../../plan/graph/graph-task';
import { record, type Action, type Activity } from './activity';
import { amended, whyNotAmended } from './amendment';
import type { Amendment, Command, Sent, TaskCommand } from './command';
import type { Event } from './events';
import type { RunState, TaskState } from './state';

/** Why a command would change nothing now. Null when it would take effect. */
function whyRefused(state: RunState, command: Command | Amendment): string | null {
  if (command.kind === 'pause') return null;
  if (command.kind === 'amend') return whyNotAmended(state, command.spec);
  const task = state.tasks.get(command.task);
  if (!task) return `Run ${state.run} has no task ${command.task}.`;
  if (command.kind === 'tell' && !command.text.trim()) return 'The message is empty.';
  const cause = whyRefusedTo(state, task, command.kind);
  return cause && `Task ${command.task} ${cause}`;
}

/** Refuses, with each cause, unless all of the commands would take effect now. */
export function requireEffect(state: RunState, commands: (Command | Amendment)[]): void {
  const causes = commands.flatMap((command) => whyRefused(state, command) ?? []);
  if (causes.length > 0) throw new Refusal(causes.map((message) => ({ message })));
}

/** Completes "Task 3 …". */
export function whyRefusedTo(
  { spec }: RunState,
  task: TaskState,
  kind: TaskCommand['kind'],
): string | null {
  const { status, started, waiting, leftOut } = task;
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
      if (isManual) return waiting ? null : 'needs tasks that have not landed.';
      return started && status !== 'pending' && !task.replays ? null : 'has no work to accept yet.';
    case 'retry':
      if (isManual && !leftOut) return 'is for a person. Accept it or skip it.';
      return status === 'pending' && task.turns.length === 0 ? 'has not started.' : null;
    case 'stop': {
      const goesOnByItself = status === 'pending' ? task.attempt > 0 : Boolean(waiting?.until);
      const isUnderWay = ['running', 'completed', 'interrupted'].includes(status);
      return isUnderWay || goesOnByItself ? null : 'is not running.';
    }
    case 'skip':
      return null;
  }
}

/** A run that is stopping its agents leaves commands to the resume that their sender then makes. */
const nextCommand = ({ halt, commands }: RunState, activity: Activity) =>
  activity.error !== null || (halt && halt.reason !== 'conflict')
    ? undefined
    : activity.commands.find(({ id }) => !commands.has(id));

/** The task that the next command waits for, until nothing of it is in flight. */
export function commandedTask(state: RunState, activity: Activity): TaskState | undefined {
  const sent = nextCommand(state, activity);
  return sent && 'task' in sent ? state.tasks.get(sent.task) : undefined;
}

export function obey(state: RunState, activity: Activity): Action | null {
  const sent = nextCommand(state, activity);
  if (!sent) return null;
  const message = whyRefused(state, sent);
  if (message) return record({ event: 'run.command_refused', command_id: sent.id, message });
  const task = commandedTask(state, activity);
  const work = task && activity.working.get(task.task.id);
  if (work && !work.interrupted) return { kind: 'interrupt', task };
  const candidate = activity.queue.find((queued) => queued.task === task);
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
    case 'retry':
      return { event: 'task.reset', task_id: sent.task, reason: 'asked', command_id };
    default:
      return { event: EVENTS[sent.kind], task_id: sent.task, command_id };
  }
}
