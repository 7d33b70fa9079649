import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { Refusal, type Problem } from '../../base/refusal';
import { headOf, openRepository } from '../../git/repository';
import { findRoot } from '../../plan/disk/context';
import { readPlanFile } from '../../plan/disk/plan-file';
import { hashOf } from '../core/names';
import type { Overrides, RunSpec } from '../core/spec';
import { branchNames, clashOf, mayRename } from '../proposing/branches';
import { draft } from '../proposing/draft';
import { readSettings } from '../proposing/settings';
import { stateFolderOf, storedPlan } from '../storage/paths';
import { findRun, lockObstacle, type StoredRun } from '../storage/runs';
import { isPlanEdited } from '../view/plan-edits';
import type { Proposal } from '../view/proposal';

/**
 * Checks a plan and the machine, and says what a run would do. It creates nothing.
 * A plan that lies in no repository runs in the one that holds `cwd`, if that is given.
 */
export async function propose(plan: string, overrides: Overrides = {}, cwd?: string) {
  const planText = readPlanFile(resolve(plan));
  const planFile = realpathSync.native(plan);
  const repository = await openRepository(findRoot(planFile) || !cwd ? planFile : cwd);
  const proposal = await draft({ repository, planFile, planText, overrides });
  if (proposal.spec.tasks.every(({ done }) => done)) {
    throw new Refusal(`Every task in ${planFile} is ticked as done, so there is nothing to run.`);
  }
  return proposal;
}

/** The proposal for resuming a run whose plan or config has changed. */
export async function proposeAgain(
  { folder, state }: StoredRun,
  planFile = state.spec.planFile,
): Promise<Proposal> {
  const { overrides, checkout } = state.spec;
  const planText = existsSync(planFile) ? readPlanFile(planFile) : storedPlan(folder, state);
  const repository = await openRepository(checkout);
  return draft({ repository, planFile, planText, overrides, earlier: state });
}

/** The proposal for continuing a run under the present config, with the plan as it was approved. */
export function proposeWithStoredPlan({ repository, folder, state }: StoredRun): Promise<Proposal> {
  const { planFile, overrides } = state.spec;
  const planText = storedPlan(folder, state);
  return draft({ repository, planFile, planText, overrides, earlier: state });
}

/**
 * Says whether the plan or the config on disk has changed since `spec` was made. Null if neither
 * has.
 */
function changeSince(spec: RunSpec, mayBeGone = false): string | null {
  // A run has its own copy, so its plan may be on a branch that the user has since left.
  if (!existsSync(spec.planFile)) {
    if (!mayBeGone) return 'The plan is gone.';
  } else if (hashOf(readPlanFile(spec.planFile)) !== spec.planHash) return 'The plan has changed.';
  return changeInConfig(spec);
}

export const changeInConfig = ({ checkout, configHash }: RunSpec) =>
  readSettings(checkout).hash === configHash ? null : 'The config has changed.';

/** What has changed since a run was last approved. The ticks that it made itself do not count. */
export const changeInRun = ({ folder, state }: Pick<StoredRun, 'folder' | 'state'>) =>
  isPlanEdited(folder, state) ? 'The plan has changed.' : changeInConfig(state.spec);

/** Why a proposal can no longer be approved. Null if it is still valid. */
export async function voidedBy(proposal: Proposal): Promise<Problem | null> {
  const { spec, resumes, planText, hash } = proposal;
  if (hash !== hashOf(planText, spec))
    return { message: 'The proposal was altered after it was made.' };
  const run = resumes === null ? null : (await findRun(spec.checkout, resumes)).state;
  // A follow-up on a run that has succeeded does not read the plan on disk.
  const keepsPlan = run?.outcome === 'succeeded' && run.spec.planHash === spec.planHash;
  const change = keepsPlan ? changeInConfig(spec) : changeSince(spec, run !== null);
  if (change) return { message: change };
  return resumes ? null : changeInRepository(spec);
}

export const whyVoid = async (proposal: Proposal) => (await voidedBy(proposal))?.message ?? null;

async function changeInRepository(spec: RunSpec): Promise<Problem | null> {
  const repository = await openRepository(spec.checkout);
  const head = await headOf(repository.git);
  if (head?.sha !== spec.baseSha) return { message: 'The base commit has changed.' };
  if (head.branch !== spec.baseBranch) {
    return { message: `You have switched to ${head.branch ?? 'a detached HEAD'}.` };
  }
  const { branch } = spec;
  const clash = clashOf(await branchNames(repository, `${branch}*`), branch, spec);
  // The lock is reported first. If another run has taken both the lock and the branch name, the
  // lock is the real cause.
  const request = { run: '', purpose: 'run', alongside: spec.overrides.alongside } as const;
  const locked = lockObstacle(stateFolderOf(repository), request);
  if (locked) return { code: 'locked', message: locked };
  return clash && !mayRename(spec) ? { message: `The branch ${clash} has been made since.` } : null;
}
