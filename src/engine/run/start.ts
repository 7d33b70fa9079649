import { mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ulid } from 'ulid';
import { prestartSupervisor } from '../agents/supervise';
import { branchRef, swapRef } from '../git/refs';
import { openRepository } from '../git/repository';
import { fullDiskAmong } from '../platform/disk';
import { messageOf, Refusal } from '../refusal';
import { acquireLock } from '../store/lock';
import type { RunHandle } from './handle';
import { Journal } from './journal';
import { drive } from './loop';
import { makeIgnoredFolder, stateFolderOf, worktreesRoot } from './places';
import type { Proposal } from './proposal';
import { whyVoid } from './propose';
import { clearStillbornLock } from './proposing/lock-check';
import { Run } from './run';
import { Workspaces } from './workspaces/workspaces';

/** Starts what was approved. It refuses, and creates nothing, if the proposal is void. */
export async function startRun(proposal: Proposal): Promise<RunHandle> {
  const { spec, planText } = proposal;
  prestartSupervisor(spec.concurrency);
  const [repository, reason] = await Promise.all([
    openRepository(spec.checkout),
    whyVoid(proposal),
  ]);
  if (reason) throw new Refusal(`${reason} Nothing was started.`);

  const id = ulid();
  const states = stateFolderOf(repository);
  makeIgnoredFolder(states);
  clearStillbornLock(states);
  const lock = acquireLock(states, { run: id, purpose: 'run' });
  const folder = join(states, id);
  const worktrees = join(worktreesRoot(repository, spec.config), id);
  let journal: Journal | undefined;
  try {
    mkdirSync(folder);
    makeIgnoredFolder(worktrees);
    writeFileSync(join(folder, 'plan.md'), planText, { flush: true });
    journal = Journal.begin(folder, id, {
      event: 'run.started',
      spec,
      plan_copy: 'plan.md',
      worktrees_path: realpathSync.native(worktrees),
    });
    const run = new Run(repository, folder, journal);
    await swapRef(run.git, branchRef(spec.branch), null, spec.baseSha);
    return drive(run, new Workspaces(run), lock);
  } catch (error) {
    const cause = fullDiskAmong(repository.commonDir, states) ?? messageOf(error);
    journal?.close();
    for (const made of [folder, worktrees]) rmSync(made, { recursive: true, force: true });
    lock.release();
    throw new Refusal(`The run could not start. ${cause}`);
  }
}
