import type * as vscode from 'vscode';
import { showNotice } from '../notice';
import { awaitsPerson } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { waitWords } from '../run-model/summary';

/** Announces each task that starts to wait for a person, until they look or the wait is over. */
export class WaitNotices {
  private readonly since = new Date().toISOString();
  /** By wait. One that began before this window did has no notice. */
  private notices = new Map<string, vscode.Disposable | undefined>();

  follow(runs: RunStore) {
    const before = this.notices;
    this.notices = new Map();
    for (const { run, tasks, endedAt } of runs.current()) {
      for (const task of tasks.filter(awaitsPerson)) {
        const key = JSON.stringify([run, task.id, task.attempt, task.turn]);
        this.notices.set(key, before.get(key));
        if (before.delete(key) || !task.waiting || (endedAt && endedAt < this.since)) continue;
        const text = `${taskTitle(task)} ${waitWords(task.waiting)}.`;
        const label = task.waiting.reason === 'question' ? 'Answer' : 'Show';
        const node = { run, task: task.id };
        this.notices.set(key, showNotice(text, label, 'planloom.answerTask', node));
      }
    }
    for (const notice of before.values()) notice?.dispose();
  }

  /** Takes back those that show. Later waits are still announced. */
  clear() {
    for (const notice of this.notices.values()) notice?.dispose();
  }
}
