import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { tasksLabel } from '../../base/words';
import { readJob } from '../../jobs/watch';
import { acceptResolution, obstacleTo } from '../conflicts/resolution';
import type { Run } from '../context/run';
import type { Amendment, Command } from '../core/command';
import type { Event } from '../core/events';
import { apply } from '../core/fold';
import {
  planResume,
  supersededBy,
  type Fate,
  type Findings,
  type ResumeChoices,
} from '../core/resume';
import type { RunSpec } from '../core/spec';
import { taskIn, tasksWith } from '../core/state';
import { requireEffect } from '../core/steering';
import { collect } from '../driver/collect';
import { drive } from '../driver/drive';
import { requireInPlace, resumeRequest, takeOver } from '../driver/take-over';
import { ensureBranch, movableTip } from '../landing/branch';
import { dropMerge } from '../merging/worktree';
import { movedPlan } from '../proposing/moved-plan';
import { Inbox } from '../storage/inbox';
import { readState, stamp } from '../storage/journal';
import { lockHolder } from '../storage/lock';
import { agentJob, makeIgnoredFolder } from '../storage/paths';
import { findRun } from '../storage/runs';
import { lockObstacle } from '../storage/unstarted-lock';
import { fateOf } from '../view/observe-task';
import type { ResumeProposal } from '../view/proposal';
import type { RunHandle } from '../view/run-view';
import { viewOfFolder } from '../view/runs';
import { removeScratchWorktrees } from '../worktrees/clean-up';
import { Worktrees } from '../worktrees/worktrees';
import { changeSince, proposeAgain, whyVoid } from './propose';

/** What a resume would do, and what it must be told first. It changes nothing. */
export async function proposeResume(
  path: string,
  runId?: string,
  { forCommands = false } = {},
): Promise<ResumeProposal> {
  const stored = await findRun(path, runId);
  const { folder, state } = stored;
  const holder = lockHolder(dirname(folder), state.run);
  // An engine that died after its last event has left a lock, which only a resume can give up.
  if (state.outcome === 'succeeded' && (!holder || holder.purpose === 'merge') && !forCommands) {
    throw new Refusal(`Run ${state.run} has succeeded: see ${state.spec.branch}.`);
  }
  requireInPlace(folder, state);
  const locked = lockObstacle(dirname(folder), resumeRequest(state));
  if (locked) throw new Refusal(locked);

  const moved = await movedPlan(state.spec);
  const stale = state.outcome !== 'succeeded' && (moved ?? changeSince(state.spec, true));
  const changed = stale ? await proposeAgain(stored, moved) : null;
  const superseded = supersededBy(state, changed?.spec);
  const mismatched = tasksWith(state, 'merged')
    .map(({ task }) => task.id)
    .filter((id) => superseded.has(id));
  if (mismatched.length > 0) {
    changed?.warnings.unshift({
      message: `Landed, but no longer in the plan with the same id and text: ${tasksLabel(mismatched)}. What landed stays, and a changed task is paid for again.`,
    });
  }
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
    mismatched,
  };
}

/** Goes on with a halted run. Calling it approves `changed`. */
export async function resumeRun(
  { run: view, changed }: ResumeProposal,
  choices: ResumeChoices = {},
  commands: (Command | Amendment)[] = [],
): Promise<RunHandle> {
  return takeOver(await findRun(view.spec.checkout, view.run), async (run, lock) => {
    const { state } = run;
    const isSteered = commands.length > 0;
    if (state.outcome === 'succeeded' && !isSteered) return drive(run, new Worktrees(run), lock);
    // A run that has succeeded may have been merged, and its plan ticked.
    const keepsItsPlan =
      state.outcome === 'succeeded' || commands.some(({ kind }) => kind === 'amend');
    const reason = changed
      ? await whyVoid(changed)
      : !keepsItsPlan && changeSince(state.spec, true);
    if (reason) throw new Refusal(`${reason} Resume again to approve it.`);
    const findings = await examine(run, changed?.spec);
    const commanded = isSteered
      ? new Set(commands.flatMap((c) => ('task' in c ? c.task : [])))
      : undefined;
    const plan = planResume(state, { ...findings, commanded }, choices);
    // A task that the changed plan rewrites starts clean already.
    const toSend = commands.filter((c) => c.kind !== 'retry' || !findings.superseded.has(c.task));
    if (isSteered) requireObeyed(run, plan.events, changed?.spec, toSend);

    if (state.merging) await dropMerge(run);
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
      await collect(run, worktrees, task, { actual_cost_usd: task.attemptUSD });
    }
    for (const id of plan.resolved) await acceptResolution(run, taskIn(state, id));
    for (const command of toSend) new Inbox(run.folder).send(command);
    return drive(run, worktrees, lock);
  });
}

/** Tries the commands on the state that the resume would leave, so that a refusal changes nothing. */
function requireObeyed(
  run: Run,
  events: Event[],
  spec: RunSpec | undefined,
  commands: (Command | Amendment)[],
) {
  const trial = readState(run.folder) ?? run.state;
  const reapproval: Event[] = spec ? [{ event: 'run.reapproved', spec, plan_copy: '' }] : [];
  for (const event of [...events, ...reapproval]) apply(trial, stamp(event, run.id, trial.seq + 1));
  requireEffect(trial, commands);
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
  for (const task of state.agenda.tasks('withJob')) {
    if (task.status === 'running' || !superseded.has(task.task.id)) continue;
    throw new Refusal(
      `Task ${task.task.id} is still in review, on its old text. Cancel the run first.`,
    );
  }
  const unresolved = new Map<string, string>();
  for (const task of tasksWith(state, 'conflict')) {
    const obstacle = await obstacleTo(repository, { folder, state, featureTip }, task);
    if (obstacle) unresolved.set(task.task.id, obstacle);
  }
  return { fates, unresolved, superseded };
}
