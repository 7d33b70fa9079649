// The main function of the background process, which `driver/background.ts` starts.
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { debug, setLogSink } from '../../base/log';
import { messageOf, Refusal } from '../../base/refusal';
import { isAlive } from '../../platform/process';
import type { Approved, Reply, Succession } from '../driver/background';
import { drive } from '../driver/drive';
import { recordOrphans, takeOver } from '../driver/take-over';
import { findRun } from '../storage/runs';
import type { RunHandle } from '../view/run-view';
import { removeScratchWorktrees } from '../worktrees/clean-up';
import { amendRun } from './amend';
import { resumeRun } from './resume';
import { startRun } from './start';

const POLL_MS = 100;

/** Drives one run to its end. `succession` is the argument that `spawnSuccessor` passed, if any. */
export async function driveInBackground(succession?: string): Promise<void> {
  const handle = await (succession ? succeed(JSON.parse(succession) as Succession) : obeyParent());
  if (!handle) return;
  // A machine that shuts down sends SIGTERM. Treating it as a cancel saves the agents' work.
  process.on('SIGTERM', handle.cancel);
  await handle.finished;
}

/** Carries out what the parent process sends, and tells it how that went. */
async function obeyParent(): Promise<RunHandle | null> {
  if (!process.send) throw new Refusal('Only Planloom itself starts this command.');
  const [approved] = (await once(process, 'message')) as [Approved];
  const reply = (message: Reply) =>
    process.send?.(message, (error: unknown) => error && debug('The parent has gone', error));
  try {
    const { handle, folder } = await carryOut(approved);
    logTo(folder);
    reply({ folder });
    return handle;
  } catch (error) {
    reply(error instanceof Refusal ? { refused: error.problems } : { failed: messageOf(error) });
    return null;
  }
}

async function carryOut(approved: Approved) {
  if (approved.kind === 'amend') {
    const handle = await amendRun({ ...approved, changes: [], ignored: [] });
    return { handle, folder: approved.run.folder };
  }
  const handle = await (approved.kind === 'start'
    ? startRun(approved.proposal)
    : resumeRun(approved.proposal, approved.request));
  return { handle, folder: handle.view().folder };
}

/**
 * Continues a run as it was approved. This is not a resume: a pause or a halt that has begun still
 * holds, and an edited plan is not read.
 */
async function succeed({ checkout, run: id, predecessor }: Succession): Promise<RunHandle> {
  // Until the predecessor has exited, its git commands may still be changing the run's worktrees.
  while (predecessor && isAlive(predecessor)) await sleep(POLL_MS);
  const stored = await findRun(checkout, id);
  logTo(stored.folder);
  return takeOver(stored, async (run, lock) => {
    recordOrphans(run);
    await Promise.all([removeScratchWorktrees(run), run.includedFiles()]);
    return drive(run, lock);
  });
}

/** This process has no terminal, so its errors go to a file. With `PLANLOOM_DEBUG`, all lines do. */
function logTo(runFolder: string): void {
  setLogSink((line, failed) => {
    if (!failed && !process.env.PLANLOOM_DEBUG) return;
    try {
      appendFileSync(join(runFolder, 'background.log'), `${new Date().toISOString()} ${line}\n`);
    } catch {
      // A full disk or a deleted folder leaves nowhere to report this.
    }
  }, process.env);
  process.on('uncaughtExceptionMonitor', (error) => debug('The process crashed', error));
}
