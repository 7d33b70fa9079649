import { Git } from '../../git/git';
import { isAncestor, readBranch } from '../../git/refs';
import type { RunView } from './run-view';

/** How a run's branch stands to the branch that it started from, now. */
export interface BaseStatus {
  /** Null after a start from a detached HEAD, and when that branch is gone. */
  base: string | null;
  /** The base's commits that the branch lacks. Above 0, the base has moved. */
  behind: number;
  /** The branch's commits that the base lacks. */
  ahead: number;
  /** Whether something has landed, and the base holds all of it. */
  merged: boolean;
}

export async function baseStatus({ spec, branch, tipSha }: RunView): Promise<BaseStatus> {
  const git = new Git(spec.checkout);
  const [base, own] = await Promise.all([
    spec.baseBranch === null ? undefined : readBranch(git, spec.baseBranch),
    readBranch(git, branch),
  ]);
  if (!base) return { base: null, behind: 0, ahead: 0, merged: false };
  const tip = own?.sha ?? tipSha;
  const counts = await git.ask(['rev-list', '--left-right', '--count', `${base.sha}...${tip}`]);
  const [behind = 0, ahead = 0] = counts?.split('\t').map(Number) ?? [];
  const merged = tip !== spec.baseSha && (await isAncestor(git, tip, base.sha));
  return { base: spec.baseBranch, behind, ahead, merged };
}
