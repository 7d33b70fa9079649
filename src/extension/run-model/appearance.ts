import * as vscode from 'vscode';
import { doneCount } from '../../engine/run/view/done';
import type { RunView, TaskView, TaskStatus } from '../../engine/run/view/run-view';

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
