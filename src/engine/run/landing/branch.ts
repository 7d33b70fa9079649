import { Refusal } from '../../base/refusal';
import { GitError, type Git } from '../../git/git';
import { branchRef, isAncestor, readBranch, swapRef } from '../../git/refs';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import type { BranchEvent } from '../core/events';
import type { RunState } from '../core/state';

/** The feature branch's commit, checked against the log. Null when the branch is gone. */
export async function movableTip(git: Git, state: RunState): Promise<string | null> {
  const { branch } = state.spec;
  const ref = await readBranch(git, branch);
  if (!ref) return null;
  if (ref.checkedOutIn) {
    throw new Refusal(
      `${branch} is checked out in ${ref.checkedOutIn}, and moving it would change that checkout. Switch to another branch there, then resume.`,
    );
  }
  if (!(await holdsWhatLanded(git, state, ref.sha))) {
    const restore = quoteCommand(['git', 'branch', '--force', branch, state.tipSha]);
    throw new Refusal(
      `${branch} no longer holds all that this run landed on it. Put it back with \`${restore}\`, then resume.`,
    );
  }
  return ref.sha;
}

/** Whether the branch holds every landed change, even if it was rebased or reworded since. */
async function holdsWhatLanded(git: Git, { tipSha, spec }: RunState, sha: string) {
  if (await isAncestor(git, tipSha, sha)) return true;
  const missing = await git.ask(['cherry', sha, tipSha, spec.baseSha]);
  return missing !== null && !/^\+/m.test(missing);
}

/** Like `movableTip`, but makes the branch where the log left it if it is not there. */
export async function ensureBranch({ git, state }: Run): Promise<string> {
  const tip = await movableTip(git, state);
  if (!tip) await swapRef(git, branchRef(state.spec.branch), null, state.tipSha);
  return tip ?? state.tipSha;
}

/** Announces the move, makes it, and logs it. False if someone else moved the branch first. */
export async function moveBranch(run: Run, from: string, to: string, then: BranchEvent) {
  const { branch } = run.state.spec;
  if (from !== to) {
    run.record({ event: 'run.branch_moving', from_sha: from, to_sha: to, then });
    try {
      await swapRef(run.git, branchRef(branch), from, to);
    } catch (error) {
      if (error instanceof GitError && (await readBranch(run.git, branch))?.sha !== from)
        return false;
      throw error;
    }
  }
  run.record(then);
  return true;
}

/** The event that a crash kept from the log, if it fell just after a move. */
export async function unloggedMove(git: Git, { moving, spec }: RunState) {
  const ref = moving && (await readBranch(git, spec.branch));
  return moving && ref && (await isAncestor(git, moving.to_sha, ref.sha)) ? moving.then : null;
}
