// Runs the config's `notify` command when a task starts to wait for a person, and when a run ends.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { logFailure } from '../../base/log';
import { exec, inheritedEnvironment } from '../../platform/exec';
import { killGroup, OWN_GROUP } from '../../platform/process';
import { throughShell } from '../../platform/shell';
import type { Run } from '../context/run';
import { describeNeed, needsPerson } from '../view/next-steps';
import type { RunView } from '../view/run-view';
import { runJson } from '../view/runs';

const TIMEOUT_MS = 30_000;
const MESSAGE_CHARACTERS = 500;

export class Notifier {
  /** The waits that have been announced, either by this engine or by the one before it. */
  private announced: Set<string>;
  private readonly running: Promise<void>[] = [];

  constructor(
    private readonly run: Run,
    private readonly view: () => RunView,
  ) {
    this.announced = new Set(this.waits().keys());
  }

  /** Announces each wait that has begun since the last call. */
  update(): void {
    const waits = this.waits();
    for (const [key, message] of waits) {
      if (!this.announced.has(key)) this.running.push(this.send('waiting', message, this.view()));
    }
    this.announced = new Set(waits.keys());
  }

  /** Announces the run's end, after its waits. It never rejects. */
  async end(): Promise<void> {
    if (!this.run.config.planloom.notify) return;
    this.update();
    const view = this.view();
    await Promise.all(this.running);
    if (view.status === 'succeeded') {
      await this.send('succeeded', `The run succeeded. Its work is on ${view.branch}.`, view);
    } else await this.send('halted', `The run halted. ${view.halt?.message ?? ''}`, view);
  }

  /** The message for each wait, by a key that differs for each time that a task waits. */
  private waits(): Map<string, string> {
    const view = this.run.config.planloom.notify ? this.view() : null;
    const tasks = view?.tasks.filter((task) => needsPerson(view, task)) ?? [];
    return new Map(
      tasks.map((task) => [
        `${task.id} ${task.attempt} ${task.turn} ${task.state}`,
        describeNeed(task),
      ]),
    );
  }

  private send(event: 'waiting' | 'succeeded' | 'halted', text: string, view: RunView) {
    return this.runCommand(event, text, view).catch(logFailure('The notify command'));
  }

  private async runCommand(event: string, text: string, view: RunView): Promise<void> {
    const { argv, verbatim } = throughShell(view.spec.config.planloom.notify ?? '');
    const [program = '', ...args] = argv;
    // `cmd` expands variables before it parses the line, so its metacharacters are removed as well.
    const unsafe = verbatim ? /[\s\p{Cc}"%!^&|<>()]+/gu : /[\s\p{Cc}]+/gu;
    const line = this.run.secrets.hide(`${view.spec.title}: ${text}`).replace(unsafe, ' ');
    // A leading dash would be read as an option.
    const message = [...line.replace(/^[- ]+/, '')].slice(0, MESSAGE_CHARACTERS).join('').trim();
    const command = exec(program, args, {
      cwd: view.spec.checkout,
      env: { ...inheritedEnvironment(), PLANLOOM_EVENT: event, PLANLOOM_MESSAGE: message },
      extendEnv: false,
      input: `${JSON.stringify(runJson(view))}\n`,
      all: true,
      windowsVerbatimArguments: verbatim,
      detached: OWN_GROUP,
      cleanup: false,
      reject: false,
    });
    // Execa's own timeout would end the shell alone, and leave its children running.
    const timer = setTimeout(() => killGroup(command.pid ?? 0, 'SIGKILL'), TIMEOUT_MS);
    const { failed, shortMessage = '', all } = await command.finally(() => clearTimeout(timer));
    if (!failed) return;
    const cause = this.run.secrets.hide(`${shortMessage}\n${all}`.trim());
    appendFileSync(
      join(view.folder, 'notify.log'),
      `${new Date().toISOString()} ${event}: ${cause}\n`,
    );
    throw new Error(cause);
  }
}
