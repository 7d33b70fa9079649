import { mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ulid } from 'ulid';
import { messageOf, Refusal } from '../../base/refusal';
import { branchRef, swapRef } from '../../git/refs';
import { openRepository } from '../../git/repository';
import { prestartSupervisor } from '../../jobs/launch';
import { fullDiskAmong } from '../../platform/disk';
import { Run } from '../context/run';
import { usesContainers } from '../core/spec';
import { drive } from '../driver/drive';
import { branchAtStart } from '../proposing/branches';
import { GitLock } from '../storage/git-lock';
import { Journal } from '../storage/journal';
import { acquireLock } from '../storage/lock';
import { makeIgnoredFolder, makeStateFolder, worktreesRoot } from '../storage/paths';
import { clearUnstartedLock, refuseFromJob } from '../storage/runs';
import type { Proposal } from '../view/proposal';
import type { RunHandle } from '../view/run-view';
import { whyVoid } from './propose';

/**
 * Starts an approved proposal. If the proposal is out of date, it throws a `Refusal` and creates
 * nothing.
 */
export async function startRun(proposal: Proposal): Promise<RunHandle> {
  const { spec, planText } = proposal;
  const { alongside } = spec.overrides;
  if (!usesContainers(spec.config)) prestartSupervisor(spec.concurrency);
  const [repository, reason] = await Promise.all([
    openRepository(spec.checkout),
    whyVoid(proposal),
  ]);
  if (reason) throw new Refusal(`${reason} Nothing was started.`);

  const id = ulid();
  const states = await makeStateFolder(repository);
  refuseFromJob(states);
  clearUnstartedLock(states);
  const lock = acquireLock(states, { run: id, purpose: 'run', alongside });
  const folder = join(states, id);
  const worktrees = join(worktreesRoot(repository, spec.config), id);
  let journal: Journal | undefined;
  try {
    mkdirSync(folder);
    makeIgnoredFolder(worktrees);
    writeFileSync(join(folder, 'plan.md'), planText, { flush: true });
    const inTurn = new GitLock(states, id, spec.config).queue();
    const run = await inTurn(async () => {
      const branch = await branchAtStart(repository, spec);
      journal = Journal.begin(folder, id, {
        event: 'run.started',
        spec: { ...spec, branch },
        plan_copy: 'plan.md',
        worktrees_path: realpathSync.native(worktrees),
      });
      const begun = new Run(repository, folder, journal);
      await swapRef(begun.git, branchRef(branch), null, spec.baseSha);
      return begun;
    });
    return drive(run, lock);
  } catch (error) {
    const cause = fullDiskAmong(repository.commonDir, states) ?? messageOf(error);
    journal?.close();
    for (const made of [folder, worktrees]) rmSync(made, { recursive: true, force: true });
    lock.release();
    throw new Refusal(`The run could not start. ${cause}`);
  }
}
