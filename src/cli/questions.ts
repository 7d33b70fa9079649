import { describeWait } from '../engine/run/view/attention';
import type { RunView, TaskCommand, TaskView } from '../engine/run/view/run-view';
import { askLine, canAsk } from './approval';
import { shortPath } from './output/layout';
import { styled, tell } from './output/terminal';

const keyOf = ({ id, spans }: TaskView) => `${id} ${spans.length}`;

/** Puts each waiting task to the user at the terminal, once. */
export class Questions {
  private readonly asked = new Set<string>();

  next({ tasks, halt }: RunView): TaskView | undefined {
    if (!canAsk() || (halt && halt.reason !== 'waiting')) return undefined;
    const isForUser = ({ waiting }: TaskView) =>
      waiting && waiting.reason !== 'limit' && !waiting.until;
    return tasks.find((task) => isForUser(task) && !this.asked.has(keyOf(task)));
  }

  /** Whether the task still waits as it did when it was asked about. */
  isOpen = (task: TaskView, { tasks }: RunView) =>
    tasks.some((now) => now.waiting && keyOf(now) === keyOf(task));

  /** Null leaves the task waiting. */
  async ask(task: TaskView, signal: AbortSignal): Promise<TaskCommand | null> {
    const { id, manual, worktree } = task;
    this.asked.add(keyOf(task));
    tell([
      '',
      [styled('yellow', describeWait(task))],
      ...(worktree ? [[styled('dim', `Its work is in ${shortPath(worktree)}`)]] : []),
    ]);
    const how = manual
      ? 'Type /accept when it is done, or /skip'
      : 'Answer, or type /accept, /retry or /skip';
    for (;;) {
      const text = await askLine(`${how}. Enter leaves it for later.\n> `, signal);
      if (!text) return null;
      const kind = task.commands.find((name) => `/${name}` === text);
      if (kind && kind !== 'tell') return { kind, task: id };
      if (!manual && !/^\/\w+$/.test(text)) return { kind: 'tell', task: id, text };
    }
  }
}
