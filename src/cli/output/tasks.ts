import { formatCost, formatDuration } from '../../engine/base/words';
import { doneCount } from '../../engine/run/view/done';
import type { RunStatus, RunView, TaskStatus, TaskView } from '../../engine/run/view/run-view';
import { timeAtWork } from '../../engine/run/view/time-spent';
import { styled, type Part, type Style } from './terminal';

const STATES: Record<TaskStatus, { word: string; style: Style }> = {
  pending: { word: 'pending', style: 'dim' },
  running: { word: 'running', style: 'cyan' },
  completed: { word: 'completed', style: 'cyan' },
  merged: { word: 'landed', style: 'green' },
  failed: { word: 'failed', style: 'red' },
  conflict: { word: 'conflict', style: 'yellow' },
  interrupted: { word: 'interrupted', style: 'yellow' },
  waiting: { word: 'waiting', style: 'yellow' },
  skipped: { word: 'skipped', style: 'dim' },
};

const STATUS_STYLES: Record<RunStatus, Style> = {
  running: 'cyan',
  succeeded: 'green',
  halted: 'red',
};

export const stateWord = ({ state }: TaskView) => styled(STATES[state].style, STATES[state].word);

export const statusWord = (status: RunStatus) => styled(STATUS_STYLES[status], status);

export const landedOf = ({ tasks }: RunView) => `${doneCount(tasks)} of ${tasks.length}`;

/** The time from start to end, or to now for what is still going. */
export const elapsed = (startedAt: string, endedAt: string | null) =>
  formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));

/** The one thing worth saying about a task beyond its state. */
export function taskRemark(task: TaskView): string {
  const attempt =
    task.turn > task.attempt
      ? `turn ${task.turn}`
      : task.attempt > 1
        ? `attempt ${task.attempt}`
        : '';
  if (task.state === 'running') return [attempt, task.activity].filter(Boolean).join(': ');
  if (task.state === 'failed') return task.errorType ?? '';
  if (task.waiting) {
    const { reason, until } = task.waiting;
    return until ? `${reason}, until ${new Date(until).toLocaleTimeString()}` : reason;
  }
  if (task.state === 'completed' && task.activity) return task.activity;
  if (task.overBudget) return 'does not fit the budget';
  if (task.state === 'pending' && task.waitingFor.length > 0) {
    return `needs ${task.waitingFor.map(({ id }) => id).join(', ')}`;
  }
  return task.noChanges ? 'no changes' : '';
}

export function taskRow(task: TaskView): Part[] {
  const { startedAt, costUSD } = task;
  const cost = costUSD === null ? 'cost unknown' : formatCost(costUSD);
  return [
    task.id,
    stateWord(task),
    task.name,
    timeAtWork(task) ?? '',
    startedAt && costUSD !== 0 ? cost : '',
    styled('dim', taskRemark(task)),
  ];
}
