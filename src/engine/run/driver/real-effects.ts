import { fullDiskOf } from '../context/failure';
import { follow } from '../context/jobs';
import type { Run } from '../context/run';
import { land } from '../landing/land';
import { agentJob } from '../storage/paths';
import { complete } from '../worktrees/complete';
import type { Worktrees } from '../worktrees/worktrees';
import type { Effects } from './effects';
import { finish } from './finish';
import { launchAgent } from './launch-agent';

export const realEffects = (run: Run, worktrees: Worktrees): Effects => ({
  state: run.state,
  record: (event) => run.record(event),
  recordOrRemember: (event) => run.journal.recordOrRemember(event),
  fullDisk: () => fullDiskOf(run),
  hideSecrets: (text) => run.secrets.hide(text),

  startFor: (task) => worktrees.startFor(task),
  openWorktree: (site) => worktrees.of(site.task).open(site),
  launchAgent: (site, capUSD) => launchAgent(run, site, capUSD),
  async followAgent(task, onProgress) {
    const status = await follow(run, agentJob(run.folder, task), (progress) => {
      run.progress.set(task.task.id, progress);
      run.journal.onEvent();
      onProgress(progress);
    }).finally(() => run.progress.delete(task.task.id));
    // An adopted agent's message may be the first text to hide the included files' values in.
    await run.includedFiles();
    return status;
  },
  complete: (task, attempt) => complete(run, task, attempt, () => worktrees.of(task).collect(task)),
  land: (task) => land(run, worktrees, task),
  stop: () => run.stopping.abort(),
  finish: (outcome, isCancelled) => finish(run, worktrees, outcome, isCancelled),
});
