import * as vscode from 'vscode';
import { count, formatCost, formatDuration } from '../../engine/api/basics';
import {
  doneCount,
  timeAtWork,
  type ErrorType,
  type RunView,
  type TaskStatus,
  type TaskView,
} from '../../engine/api/runs';
import { tasksForUser } from './abilities';

interface Look {
  word: string;
  icon: string;
  color: string;
}

/** Each state has its own shape, so that colour is never the only sign. */
export const TASK_LOOKS: Record<TaskStatus, Look> = {
  pending: { word: 'pending', icon: 'circle-large-outline', color: 'descriptionForeground' },
  running: { word: 'running', icon: 'loading~spin', color: 'charts.blue' },
  completed: { word: 'ready to land', icon: 'git-commit', color: 'charts.blue' },
  merged: { word: 'landed', icon: 'pass-filled', color: 'charts.green' },
  failed: { word: 'failed', icon: 'error', color: 'planloom.failed' },
  conflict: { word: 'conflict', icon: 'git-merge', color: 'planloom.needsYou' },
  interrupted: { word: 'interrupted', icon: 'debug-disconnect', color: 'planloom.needsYou' },
  waiting: { word: 'needs you', icon: 'comment-discussion', color: 'planloom.needsYou' },
  skipped: { word: 'skipped', icon: 'debug-step-over', color: 'descriptionForeground' },
};

const HALT_WORDS = {
  failure: 'halted on a failure',
  conflict: 'halted on a conflict',
  base: 'verify fails on the base',
  budget: 'halted on its budget',
  cancelled: 'cancelled',
  error: 'halted on an error',
  waiting: 'waiting for you',
  paused: 'paused',
  crashed: 'interrupted',
};

export function runLook({ status, halt, pausing }: RunView): Look {
  if (status === 'succeeded') return { ...TASK_LOOKS.merged, word: 'finished' };
  if (status === 'running')
    return { ...TASK_LOOKS.running, word: halt ? 'halting' : pausing ? 'pausing' : 'running' };
  const reason = halt?.reason ?? 'crashed';
  const word = HALT_WORDS[reason];
  if (reason === 'failure' || reason === 'error') return { ...TASK_LOOKS.failed, word };
  if (reason === 'waiting') return { ...TASK_LOOKS.waiting, word };
  if (reason === 'conflict') return { ...TASK_LOOKS.conflict, word };
  return { word, icon: 'debug-pause', color: 'planloom.needsYou' };
}

export const iconOf = ({ icon, color }: Omit<Look, 'word'>) =>
  new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));

export const progressOf = (tasks: TaskView[]) => `${doneCount(tasks)}/${tasks.length}`;

export const taskTitle = ({ id, name }: { id: string; name: string }) =>
  name && name !== id ? `Task ${id}: ${name}` : `Task ${id}`;

// The functions below build the status text of a run or a task, for every view that shows it.

export const joined = (...parts: (string | false | null | undefined)[]) =>
  parts.filter(Boolean).join(' · ');

const between = (start: string, end: string | null) =>
  formatDuration((end ? Date.parse(end) : Date.now()) - Date.parse(start));

/** A cost in words. Zero is left out, and an unknown cost says so. */
export function costOf({ costUSD }: { costUSD: number | null }) {
  if (costUSD === null) return 'cost unknown';
  return costUSD > 0 && formatCost(costUSD);
}

const WAIT_WORDS = {
  question: 'has a question',
  blocked: 'is blocked',
  manual: 'is for you to do',
  review: 'needs your review',
  limit: 'has reached a usage limit',
};

export function waitWords({ reason, until }: NonNullable<TaskView['waiting']>) {
  const time = until && new Date(until).toLocaleTimeString([], { timeStyle: 'short' });
  return WAIT_WORDS[reason] + (time ? `, and continues at ${time}` : '');
}

/** Describes a task's state briefly enough to fit in a node of the graph. */
export function stateWord(task: TaskView): string {
  const { state, reviewing, leftOut, manual, noChanges, stopped, repairing, checking } = task;
  if (reviewing) return 'in review';
  if (leftOut) return 'skipped';
  if (stopped) return 'stopped';
  if (checking) return `running ${checking === 'check' ? 'its check' : checking}`;
  if (state === 'running' && repairing) return 'repairing';
  if (state === 'skipped') return 'done before the run';
  if (state === 'merged' && manual) return 'done by hand';
  return state === 'merged' && noChanges ? 'no changes' : TASK_LOOKS[state].word;
}

const FAILURE_WORDS: Record<ErrorType, string> = {
  timeout: 'failed: out of time',
  no_commits: 'failed: changed nothing',
  ancestry_violation: 'failed: rewrote history',
  budget_exceeded: 'failed: over its cap',
  crash: 'failed: its agent crashed',
  setup_failed: 'failed in setup',
  verify_failed: 'failed verify',
  check_failed: 'failed its check',
  isolation_failed: 'failed: no worktree',
  out_of_scope: 'failed: outside its scope',
  other: 'failed',
};

function stateOf(task: TaskView, { status }: RunView): string {
  const { state, errorType, waitingFor, landsWith, repairing, reviewing, checking } = task;
  if (task.waiting) return waitWords(task.waiting);
  if (state === 'failed' && errorType) return FAILURE_WORDS[errorType];
  const dependencies = `waits for ${waitingFor.map(({ id }) => id).join(', ')}`;
  if (state === 'completed' && !reviewing && !checking) {
    if (waitingFor.length) return `finished, ${dependencies}`;
    if (landsWith) return `finished, lands with ${landsWith}`;
  }
  if (state !== 'pending') return stateWord(task);
  if (task.overBudget) return 'waits for budget';
  if (waitingFor.length) return dependencies + (repairing ? ' before a repair' : '');
  return status === 'running' ? 'waits for a slot' : 'not started';
}

export function taskSummary(task: TaskView, view: RunView) {
  const started = task.state !== 'pending' && task.startedAt !== null;
  return joined(
    stateOf(task, view),
    task.partial && 'partial work',
    task.manual && task.state === 'pending' && 'manual',
    started && task.attempt > 1 && `attempt ${task.attempt}`,
    started && task.turn > 1 && `turn ${task.turn}`,
    started && timeAtWork(task),
    started && costOf(task),
    task.container && task.node && `on ${task.node}`,
  );
}

/** Such as "2 tasks need you". */
export const needYou = (tasks: number) =>
  `${count(tasks, 'task')} ${tasks === 1 ? 'needs' : 'need'} you`;

/**
 * A live run's cost is rounded to two significant digits, so that its row is seldom redrawn. While
 * VS Code redraws a row, an open context menu on one of its children loses its argument.
 */
function roundedCostOf({ status, costUSD }: RunView) {
  if (status !== 'running' || !costUSD) return costOf({ costUSD });
  return `about ${formatCost(Number(costUSD.toPrecision(2)))}`;
}

export function runSummary(view: RunView) {
  const { status, tasks, startedAt, endedAt, finalReview } = view;
  const needing = status === 'running' ? tasksForUser(view).length : 0;
  return joined(
    runLook(view).word,
    needing > 0 && needYou(needing),
    progressOf(tasks),
    status === 'running' && finalReview?.state === 'running' && 'final review',
    status === 'succeeded' && between(startedAt, endedAt),
    roundedCostOf(view),
  );
}

export const describeFinding = ({ file, line, message }: TaskView['findings'][number]) =>
  file ? `${file}${line ? `:${line}` : ''}: ${message}` : message;
