import { existsSync } from 'node:fs';
import { fullDiskOf } from '../context/failure';
import { follow } from '../context/jobs';
import type { Run } from '../context/run';
import type { TaskState } from '../core/state';
import { checkTask, moveToTask, rebaseTask } from '../landing/land';
import { reviewWorktree, runningJob } from '../storage/paths';
import type { Worktrees } from '../worktrees/worktrees';
import { logFailure } from '../../base/log';
import { reclaimBranch } from '../landing/branch';
import { RepositoryWatch } from '../worktrees/watch/watch';
import { collect } from './collect';
import type { Effects } from './effects';
import { finish } from './finish';
import { launchReview } from './launch-review';
import { launchTurn } from './launch-turn';

export function realEffects(run: Run, worktrees: Worktrees): Effects {
  const landingOf = (task: TaskState) => {
    if (!task.completed) throw new Error(`Task ${task.task.id} has nothing to land.`);
    return { run, worktrees, task, completed: task.completed };
  };
  const watch = new RepositoryWatch(run);
  return {
    state: run.state,
    now: () => Date.now(),
    record: (event) => run.record(event),
    recordOrRemember: (event) => run.journal.recordOrRemember(event),
    fullDisk: () => fullDiskOf(run),
    hideSecrets: (text) => run.secrets.hide(text),

    startFor: (task, earlyBase) => worktrees.startFor(task, earlyBase),
    prepareWorktree: (task, slot) => worktrees.own.prepared.prepare(task, slot),
    async openWorktree(site) {
      await Promise.all([watch.begin(), worktrees.of(site.task).open(site)]);
    },
    launchTurn: (site, capUSD) => launchTurn(run, site, capUSD),
    launchReview: (site, capUSD) => launchReview(run, worktrees, site, capUSD),
    async follow(task, signal, onProgress) {
      const job = runningJob(run.folder, task);
      // A crash can fall between a review's start and its launch.
      if (!existsSync(job)) return { state: 'lost', costUSD: 0, activity: null };
      const status = await follow(run, job, signal, (progress) => {
        run.progress.set(task.task.id, progress);
        run.journal.onEvent();
        onProgress(progress);
      }).finally(() => run.progress.delete(task.task.id));
      if (task.review.state === 'running') worktrees.reviews.close(reviewWorktree(run.state, task));
      // An adopted agent's message may be the first text to hide the included files' values in.
      await run.includedFiles();
      return status;
    },
    complete: (task, ending) => collect(run, worktrees, task, ending),

    rebase: (task, ahead) => rebaseTask(landingOf(task), ahead),
    verify: (task, rebased, slot, signal) => checkTask(landingOf(task), rebased, { slot, signal }),
    move: (task, rebased) => moveToTask(landingOf(task), rebased),

    async finish(outcome, isCancelled) {
      await worktrees.own.prepared.stop();
      // A task that did not land may have left its commits on the branch.
      if (outcome === 'halted') await reclaimBranch(run).catch(logFailure('Reading the branch'));
      return finish(run, worktrees, watch, outcome, isCancelled);
    },
  };
}
