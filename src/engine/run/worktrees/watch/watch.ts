// Agents run as the user, and can reach the checkout and every ref. This says what changed there
// during a run, and keeps what was displaced. It cannot tell who did it, so it never halts a run.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { logFailure } from '../../../base/log';
import type { Run } from '../../context/run';
import { readCheckout, reportCheckout, type CheckoutState } from './checkout';
import { readRefs, reportRefs, type RefsState } from './refs';
import { undoBare, readSettings, reportSettings, type SettingsState } from './settings';

interface Seen {
  checkout: CheckoutState;
  refs: RefsState;
  settings: SettingsState;
}

export class RepositoryWatch {
  private before: Promise<Seen | undefined> | undefined;
  /** For the engine that takes over after a crash. */
  private readonly file: string;

  constructor(private readonly run: Run) {
    this.file = join(run.folder, 'repository.json');
  }

  /** Must have ended before the first agent starts. */
  async begin(): Promise<void> {
    await (this.before ??= this.look().catch(logFailure('Reading the repository')));
  }

  async report(): Promise<void> {
    const { run } = this;
    const failed = logFailure('Comparing the repository');
    await undoBare(run).catch(failed);
    const before = (await this.before) ?? this.stored();
    if (!before) return;
    await Promise.all([
      reportCheckout(run, before.checkout).catch(failed),
      reportRefs(run, before.refs).catch(failed),
      reportSettings(run, before.settings).catch(failed),
    ]);
    this.before = undefined;
    rmSync(this.file, { force: true });
  }

  private async look(): Promise<Seen> {
    const { run } = this;
    const stored = this.stored();
    if (stored) return stored;
    const [checkout, refs, settings] = await Promise.all([
      readCheckout(run),
      readRefs(run),
      readSettings(run),
    ]);
    writeFileSync(this.file, JSON.stringify({ checkout, refs, settings }));
    return { checkout, refs, settings };
  }

  private stored(): Seen | undefined {
    try {
      return JSON.parse(readFileSync(this.file, 'utf8')) as Seen;
    } catch {
      // No engine has crashed, or one did while it wrote this.
      return undefined;
    }
  }
}
