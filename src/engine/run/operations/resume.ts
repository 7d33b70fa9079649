import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { tasksLabel } from '../../base/words';
import { whyUnresolved } from '../conflicts/resolution';
import type { Run } from '../context/run';
import type { Steering } from '../core/activity';
import { planResume, supersededBy, type ResumeChoices } from '../core/resume';
import { tasksWith } from '../core/state';
import type { TaskState } from '../core/task';
import { drive } from '../driver/drive';
import { requireInPlace, resumeRequest, takeOver } from '../driver/take-over';
import { ensureBranch, movableTip } from '../landing/branch';
import { dropMerge } from '../merging/worktree';
import { movedPlan } from '../proposing/moved-plan';
import { Inbox } from '../storage/inbox';
import { readState } from '../storage/journal';
import { lockHolder } from '../storage/lock';
import { conflictReport, makeIgnoredFolder } from '../storage/paths';
import { findRun, lockObstacle } from '../storage/runs';
import { launchedJob } from '../view/observe';
import type { Proposal, ResumeProposal } from '../view/proposal';
import type { RunHandle } from '../view/run-view';
import { viewOfFolder } from '../view/runs';
import { removeScratchWorktrees } from '../worktrees/clean-up';
import {
  changeInConfig,
  changeInRun,
  proposeAgain,
  proposeWithStoredPlan,
  whyVoid,
} from './propose';

/**
 * Describes what a resume would do, and which tasks need the user's decision first. It changes
 * nothing.
 */
export async function proposeResume(
  path: string,
  runId?: string,
  { forCommands = false } = {},
): Promise<ResumeProposal> {
  const stored = await findRun(path, runId);
  const { folder, state } = stored;
  const holder = lockHolder(dirname(folder), state.run);
  // A run that succeeded can still be resumed if its engine died before releasing the lock, since
  // the resume releases it.
  if (state.outcome === 'succeeded' && (!holder || holder.purpose === 'merge') && !forCommands) {
    throw new Refusal(`Run ${state.run} has succeeded: see ${state.spec.branch}.`);
  }
  requireInPlace(folder, state);
  const locked = lockObstacle(dirname(folder), resumeRequest(state));
  if (locked) throw new Refusal(locked);

  const moved = await movedPlan(state.spec);
  let changed: Proposal | null = null;
  if (state.outcome === 'succeeded') {
    // A follow-up obeys the config, but starts none of the work that the plan has gained since.
    if (forCommands && changeInConfig(state.spec)) changed = await proposeWithStoredPlan(stored);
  } else if (moved ?? changeInRun(stored)) changed = await proposeAgain(stored, moved);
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

/** Resumes a halted run, with the flags of `run resume` or with commands. Calling it approves `changed`. */
export async function resumeRun(
  { run: view, changed }: ResumeProposal,
  request: ResumeChoices | Steering[] = {},
): Promise<RunHandle> {
  return takeOver(await findRun(view.spec.checkout, view.run), async (run, lock) => {
    const { state, folder } = run;
    const given = Array.isArray(request) ? request : [];
    if (state.outcome === 'succeeded' && given.length === 0) return drive(run, lock);
    // A run that has succeeded needs nothing more from its plan, but a follow-up obeys the config.
    const unapproved = () =>
      state.outcome === 'succeeded' ? changeInConfig(state.spec) : changeInRun(run);
    const isAmended = given.some(({ kind }) => kind === 'amend');
    const reason = changed ? await whyVoid(changed) : !isAmended && unapproved();
    if (reason) throw new Refusal(`${reason} Resume again to approve it.`);
    const tip = (await movableTip(run.git, state)) ?? state.tipSha;
    const approved = changed
      ? { spec: changed.spec, plan_copy: `plan-${state.seq + 1}.md` }
      : undefined;
    const jobOf = (task: TaskState) => launchedJob(folder, task);
    const surroundings = { tip, approved, jobOf, unresolved: await unresolvedConflicts(run, tip) };
    const plan = () =>
      planResume(readState(folder) ?? state, surroundings, request, new Date().toISOString());
    // A refusal must come before anything is changed.
    plan();
    if (state.merging) await dropMerge(run);
    surroundings.tip = await ensureBranch(run);
    if (changed && approved)
      writeFileSync(join(folder, approved.plan_copy), changed.planText, { flush: true });
    const { events, commands } = plan();
    for (const event of events) run.journal.record(event);
    for (const command of commands) new Inbox(folder).send(command);
    makeIgnoredFolder(state.worktreesPath);
    await Promise.all([removeScratchWorktrees(run), run.includedFiles()]);
    return drive(run, lock);
  });
}

async function unresolvedConflicts(run: Run, tip: string): Promise<Map<string, string>> {
  const unresolved = new Map<string, string>();
  for (const task of tasksWith(run.state, 'conflict')) {
    const { id } = task.task;
    const reason = await whyUnresolved(run, task, tip);
    const advice = `Resolve it, or run the task again with --retry ${id}. See ${conflictReport(run.folder, task)}`;
    if (reason) unresolved.set(id, `${reason}. ${advice}`);
  }
  return unresolved;
}
