import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { readJob } from '../../jobs/watch';
import { acceptResolution, obstacleTo } from '../conflicts/resolution';
import type { Run } from '../context/run';
import {
  planResume,
  supersededBy,
  type Fate,
  type Findings,
  type ResumeChoices,
} from '../core/resume';
import type { RunSpec } from '../core/spec';
import { taskIn, tasksWith } from '../core/state';
import { drive } from '../driver/drive';
import { requireInPlace, takeOver } from '../driver/take-over';
import { ensureBranch, movableTip } from '../landing/branch';
import { movedPlan } from '../proposing/moved-plan';
import { lockHolder, lockProblem } from '../storage/lock';
import { agentJob, makeIgnoredFolder } from '../storage/paths';
import { findRun } from '../storage/runs';
import type { RunHandle } from '../view/handle';
import { fateOf } from '../view/observe';
import type { ResumeProposal } from '../view/proposal';
import { viewOfFolder } from '../view/runs';
import { removeScratchWorktrees } from '../worktrees/clean-up';
import { complete } from '../worktrees/complete';
import { Worktrees } from '../worktrees/worktrees';
import { changeSince, proposeAgain, whyVoid } from './propose';

/** What a resume would do, and what it must be told first. It changes nothing. */
export async function proposeResume(path: string, runId?: string): Promise<ResumeProposal> {
  const stored = await findRun(path, runId);
  const { folder, state } = stored;
  const holder = lockHolder(dirname(folder));
  // An engine that died after its last event has left a lock, which only a resume can give up.
  if (state.outcome === 'succeeded' && holder?.run !== state.run) {
    throw new Refusal(`Run ${state.run} has succeeded: see ${state.spec.branch}.`);
  }
  requireInPlace(folder, state);
  const blocked = holder && (holder.alive || holder.run !== state.run);
  if (blocked) throw new Refusal(lockProblem(dirname(folder)) ?? 'The repository is locked.');

  const moved = await movedPlan(state.spec);
  const stale = state.outcome !== 'succeeded' && (moved ?? changeSince(state.spec, true));
  const changed = stale ? await proposeAgain(stored, moved) : null;
  const superseded = supersededBy(state, changed?.spec);
  const run = viewOfFolder(folder);
  const idsIn = (status: string) =>
    run.tasks.filter((t) => t.state === status && !superseded.has(t.id)).map(({ id }) => id);
  return {
    run,
    interrupted: idsIn('interrupted'),
    failed: idsIn('failed'),
    conflicts: idsIn('conflict'),
    changed,
    notice:
      moved || existsSync(state.spec.planFile)
        ? null
        : `${state.spec.planFile} is gone, so the run goes on with the text that was approved.`,
    mismatched: tasksWith(state, 'merged')
      .map(({ task }) => task.id)
      .filter((id) => superseded.has(id)),
  };
}

/** Goes on with a halted run. Calling it approves `changed`. */
export async function resumeRun(
  { run: view, changed }: ResumeProposal,
  choices: ResumeChoices = {},
): Promise<RunHandle> {
  return takeOver(await findRun(view.spec.checkout, view.run), async (run, lock) => {
    const { state } = run;
    if (state.outcome === 'succeeded') return drive(run, new Worktrees(run), lock);
    const reason = changed ? await whyVoid(changed) : changeSince(state.spec, true);
    if (reason) throw new Refusal(`${reason} Resume again to approve it.`);
    const plan = planResume(state, await examine(run, changed?.spec), choices);

    run.record({ event: 'run.resumed', feature_branch_sha: await ensureBranch(run) });
    for (const event of plan.events) run.record(event);
    if (changed) {
      const plan_copy = `plan-${state.seq + 1}.md`;
      writeFileSync(join(run.folder, plan_copy), changed.planText, { flush: true });
      run.record({ event: 'run.reapproved', spec: changed.spec, plan_copy });
    }
    makeIgnoredFolder(state.worktreesPath);
    await Promise.all([removeScratchWorktrees(run), run.includedFiles()]);
    const worktrees = new Worktrees(run);
    for (const task of plan.keep.map((id) => taskIn(state, id))) {
      await complete(run, task, { costUSD: task.attemptUSD }, () =>
        worktrees.of(task).collect(task),
      );
    }
    for (const id of plan.resolved) await acceptResolution(run, taskIn(state, id));
    return drive(run, worktrees, lock);
  });
}

async function examine(run: Run, next: RunSpec | undefined): Promise<Findings> {
  const { folder, state, repository } = run;
  const superseded = supersededBy(state, next);
  const featureTip = (await movableTip(run.git, state)) ?? state.tipSha;
  const fates = new Map<string, Fate>();
  for (const task of tasksWith(state, 'running')) {
    const { id } = task.task;
    const fate = fateOf(folder, task);
    fates.set(id, fate);
    if (fate.kind !== 'adoptable' || !superseded.has(id)) continue;
    const { state: job, costUSD } = readJob(agentJob(folder, task));
    if (job === 'running') {
      throw new Refusal(
        `The agent of task ${id} is still at work on its old text. Cancel the run first.`,
      );
    }
    fates.set(id, { kind: 'interrupted', costUSD });
  }
  const unresolved = new Map<string, string>();
  for (const task of tasksWith(state, 'conflict')) {
    const obstacle = await obstacleTo(repository, { folder, state, featureTip }, task);
    if (obstacle) unresolved.set(task.task.id, obstacle);
  }
  return { fates, unresolved, superseded };
}
