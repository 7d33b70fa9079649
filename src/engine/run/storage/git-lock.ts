import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createQueue, type Queue } from '../../base/queue';
import type { Config } from '../../plan/config/config';
import { createFrom, displace, readOwnerFile, withDraft } from './owner-file';

const POLL_MS = 50;
/** Another run's commit hook may be a whole test suite. */
const LEAST_PATIENCE_MS = 30 * 60_000;

/**
 * A short-lived lock, shared by all runs, for the git operations that can race: changes to the list
 * of worktrees, and commit hooks, which may use the stash. A run holds it while any of its queues
 * is busy.
 */
export class GitLock {
  private readonly file: string;
  private readonly patienceMs: number;
  private users = 0;
  /** Resolves to the text that this run wrote to the lock file, once it has the lock. */
  private taken: Promise<string> | undefined;

  constructor(
    stateFolder: string,
    private readonly run: string,
    { concurrency }: Config,
  ) {
    this.patienceMs = Math.max(concurrency.perSubagentTimeoutMs, LEAST_PATIENCE_MS);
    this.file = join(stateFolder, 'git.lock');
  }

  /** A queue whose operations each hold the lock. */
  queue(): Queue {
    const inTurn = createQueue();
    return (operation) => inTurn(() => this.hold(operation));
  }

  private async hold<T>(operation: () => Promise<T>): Promise<T> {
    let text: string | undefined;
    this.users++;
    try {
      text = await (this.taken ??= this.take());
      return await operation();
    } finally {
      if (--this.users === 0) {
        this.taken = undefined;
        if (text && readOwnerFile(this.file)?.text === text) rmSync(this.file, { force: true });
      }
    }
  }

  private async take(): Promise<string> {
    const { file, run } = this;
    let waiting = { text: '', since: 0 };
    for (; ; await sleep(POLL_MS * Math.random())) {
      const held = readOwnerFile<{ run: string }>(file);
      if (held?.alive) {
        if (held.text !== waiting.text) waiting = { text: held.text, since: Date.now() };
        if (Date.now() - waiting.since < this.patienceMs) continue;
        throw new Error(
          `Run ${held.owner?.run} (process ${held.owner?.pid} on ${held.owner?.host}) has kept ${file} for too long. If that process has ended, delete the file.`,
        );
      }
      const text = withDraft(file, { run }, (draft) => {
        const won = held
          ? displace(file, held.text, draft, () => renameSync(draft.path, file)) === 'displaced'
          : createFrom(draft, file);
        return won && draft.text;
      });
      if (text) return text;
    }
  }
}
