import { clearScreenDown, createInterface, moveCursor, type Interface } from 'node:readline';
import { logFailure } from '../engine/api/log';
import { describeWait, type TaskCommand, type TaskView } from '../engine/api/runs';
import { shortPath, styled, tell, type Line } from './output/terminal';

/** A waiting task's question at the terminal. The run's progress can be printed while it is open. */
export class Question {
  private terminal: Interface | null = null;

  constructor(
    private readonly task: TaskView,
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves to the user's command, or to null if they leave the task waiting. */
  async answer(): Promise<TaskCommand | null> {
    const { id, manual, worktree, instructions, commands } = this.task;
    tell([
      '',
      [styled('yellow', describeWait(this.task))],
      ...(instructions
        ?.trim()
        .split(/\r?\n/)
        .map((line) => `  ${line}`) ?? []),
      ...(worktree ? [[styled('dim', `Its work is in ${shortPath(worktree)}`)]] : []),
    ]);
    const how = manual
      ? 'Type /accept when it is done, or /skip'
      : 'Answer, or type /accept, /retry or /skip';
    for (;;) {
      tell([`${how}. Enter leaves it for later.`]);
      const text = await this.readLine();
      if (!text) return null;
      const kind = commands.find((name) => `/${name}` === text);
      if (kind === 'accept' || kind === 'retry' || kind === 'skip') return { kind, task: id };
      if (!manual && !/^\/\w+$/.test(text)) return { kind: 'tell', task: id, text };
    }
  }

  /** Prints lines above the prompt, and keeps what the user has typed so far. */
  printAbove(lines: Line[]): void {
    const { terminal } = this;
    if (!terminal) return tell(lines);
    const { rows, cols } = terminal.getCursorPos();
    moveCursor(process.stderr, -cols, -rows);
    clearScreenDown(process.stderr);
    // Readline moves up by the same number of rows before it draws the prompt again.
    tell([...lines, ...Array<string>(rows).fill('')]);
    terminal.prompt(true);
  }

  private async readLine(): Promise<string> {
    const { signal } = this;
    if (signal.aborted) return '';
    const onHangUp = logFailure('Reading the terminal');
    process.stdin.on('error', onHangUp);
    const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
    // Readline intercepts Ctrl-C, so the signal is emitted again to give it its usual effect.
    terminal.on('error', onHangUp).on('SIGINT', () => process.emit('SIGINT'));
    this.terminal = terminal;
    const text = await new Promise<string | null>((resolve) => {
      terminal.on('close', () => resolve(null)).question('> ', resolve);
    });
    this.terminal = null;
    terminal.close();
    process.stdin.off('error', onHangUp);
    if (text === null) tell(['']);
    return text?.trim() ?? '';
  }
}
