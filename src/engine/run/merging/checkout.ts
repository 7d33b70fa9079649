// The only code that writes a checkout of the user's.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { listOf } from '../../base/words';
import { ABSENT, changesBetween, statusOf, type Change } from '../../git/changes';
import { GitError, type Git } from '../../git/git';
import { isAncestor, swapRef, type Ref } from '../../git/refs';
import { stageEntries } from '../../git/trees';
import { busyWith } from '../../git/worktrees';
import type { Run } from '../context/run';
import { onlyTicks, tickInCheckout } from '../landing/tick-plan';

/** The user's own hooks run, as they would for the same command typed there. */
const AS_THE_USER = { porcelain: true, hooks: true };

export const nameOf = ({ name }: Ref) => name.replace('refs/heads/', '');

/**
 * Throws a `Refusal` if moving a branch to `to` would touch uncommitted work where it is checked
 * out. Returns the changes that only need to be staged: files that already have their new content,
 * as after git was killed, and the ticks in a plan that the user has edited.
 */
export async function requireUntouched(run: Run, ref: Ref, to: string): Promise<Change[]> {
  if (ref.sha === to) return [];
  const busy = busyWith(run.repository, nameOf(ref));
  if (busy)
    throw new Refusal(`${nameOf(ref)} is being ${busy.how} in ${busy.folder}. Finish that first.`);
  if (!ref.checkedOutIn) return [];
  const outer = run.git;
  const git = outer.at(ref.checkedOutIn).with({ porcelain: true });
  const dirty = new Set((await statusOf(git)).dirty);
  const touched = (await changesBetween(outer, ref.sha, to)).filter(({ path }) => dirty.has(path));
  if (touched.length === 0) return [];
  const staged = new Set(await git.list(['diff', '--cached', '-z', '--name-only', '--no-renames']));
  const unlike = new Set(await git.list(['diff-index', '--cached', '-z', '--name-only', to]));
  const inTheWay: string[] = [];
  for (const change of touched) {
    const hasStagedWork = staged.has(change.path) && unlike.has(change.path);
    if (!hasStagedWork && (await ticksThePlan(run, change))) continue;
    // One blocking file is enough to refuse, so the rest are listed without running git for each.
    const isWork = inTheWay.length > 0 || hasStagedWork || !(await holdsResult(git, change));
    if (isWork) inTheWay.push(change.path);
  }
  if (inTheWay.length === 0) return touched;
  throw new Refusal(
    `The merge would change ${listOf(inTheWay)}, where ${ref.checkedOutIn} has uncommitted work. Commit or stash that work, then merge again.`,
  );
}

const ticksThePlan = async ({ git, state }: Run, { path, mode, sha, before }: Change) =>
  path === state.spec.planPath && mode === before.mode && onlyTicks(git, before.sha, sha);

async function holdsResult(git: Git, { path, mode, sha }: Change): Promise<boolean> {
  const stats = lstatSync(join(git.cwd, path), { throwIfNoEntry: false });
  if (!stats?.isFile()) return !stats && mode === ABSENT;
  return (await git.ask(['hash-object', '--', path])) === sha;
}

/** Moves a branch, and with it the checkout that is on it. Other uncommitted work there stays. */
export async function advance(run: Run, ref: Ref, to: string): Promise<void> {
  const outer = run.git;
  if (ref.sha === to) return;
  const toStage = await requireUntouched(run, ref, to);
  if (!ref.checkedOutIn) return void (await swapRef(outer, ref.name, ref.sha, to));
  const [git, branch] = [outer.at(ref.checkedOutIn), nameOf(ref)];
  const command = (await isAncestor(outer, ref.sha, to))
    ? ['merge', '--ff-only', '--no-squash', '--no-autostash', '--no-verify-signatures']
    : ['checkout', '-B', branch];
  await refusing(`Git could not move ${branch} in ${git.cwd}.`, async () => {
    await stageEntries(git, toStage);
    await git.run([...command, '-q', '--no-overwrite-ignore', to], AS_THE_USER);
  });
  await tickInCheckout(run, git.cwd, to);
}

export const switchTo = (git: Git, branch: string) =>
  refusing(`${git.cwd} stays as it is.`, () =>
    git.run(['switch', '-q', '--no-guess', '--no-overwrite-ignore', branch], AS_THE_USER),
  );

async function refusing(what: string, step: () => Promise<unknown>): Promise<void> {
  await step().catch((error: unknown) => {
    throw error instanceof GitError ? new Refusal(`${what} ${error.message}`) : error;
  });
}
