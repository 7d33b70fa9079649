import { entryOf } from '../../base/collections';
import { createQueue, type Queue } from '../../base/queue';
import { Refusal } from '../../base/refusal';
import { GitError, type Git } from '../../git/git';
import { branchRef, isAncestor, readBranch, swapRef, type Ref } from '../../git/refs';
import { busyWith } from '../../git/worktrees';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import type { BranchEvent } from '../core/events';
import type { RunState } from '../core/state';
import { isRunsOwn, reclaim } from './intrusions';

/** The run's own worktrees are nobody's checkout. */
function refuseCheckedOut(state: RunState, { checkedOutIn }: Ref): void {
  const { branch } = state.spec;
  if (checkedOutIn && !isRunsOwn(state, checkedOutIn)) {
    throw new Refusal(
      `${branch} is checked out in ${checkedOutIn}, and moving it would change that checkout. Switch to another branch there, then resume.`,
    );
  }
}

function refuseBusy({ repository, state }: Run): void {
  const { branch } = state.spec;
  const busy = busyWith(repository, branch);
  if (busy && !isRunsOwn(state, busy.folder)) {
    throw new Refusal(
      `${branch} is being ${busy.how} in ${busy.folder}. Finish that and switch to another branch there, then resume.`,
    );
  }
}

/** The feature branch's commit, checked against the log. Null when the branch is gone. */
export async function movableTip(git: Git, state: RunState): Promise<string | null> {
  const ref = await readBranch(git, state.spec.branch);
  return ref ? checked(git, state, ref) : null;
}

async function checked(git: Git, state: RunState, ref: Ref): Promise<string> {
  const { branch } = state.spec;
  refuseCheckedOut(state, ref);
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

const queues = new WeakMap<Run, Queue>();

/** A look at the branch must not fall between a move and its event. */
const inTurn = <T>(run: Run, step: () => Promise<T>) => entryOf(queues, run, createQueue)(step);

/** The branch, less whatever an agent has done to it. */
async function reclaimed(run: Run): Promise<Ref | undefined> {
  const read = () => readBranch(run.git, run.state.spec.branch);
  const ref = await read();
  return ref && (await reclaim(run, ref)) ? read() : ref;
}

export const reclaimBranch = (run: Run) => inTurn(run, () => reclaimed(run));

/** Like `movableTip`, but makes the branch where the log left it if it is not there. */
export const ensureBranch = (run: Run): Promise<string> =>
  inTurn(run, async () => {
    const { git, state } = run;
    refuseBusy(run);
    const ref = await reclaimed(run);
    if (ref) return checked(git, state, ref);
    await swapRef(git, branchRef(state.spec.branch), null, state.tipSha);
    return state.tipSha;
  });

/** Announces the move, makes it, and logs it. False if someone else moved the branch first. */
export const moveBranch = (run: Run, from: string, to: string, then: BranchEvent) =>
  inTurn(run, async () => {
    const { branch } = run.state.spec;
    if (from !== to) {
      // `verify` may have run for minutes since the last look.
      const ref = await reclaimed(run);
      if (ref?.sha !== from) return false;
      refuseCheckedOut(run.state, ref);
      refuseBusy(run);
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
  });

/** The event that a crash kept from the log, if it fell just after a move. */
export async function unloggedMove(git: Git, { moving, spec }: RunState) {
  const ref = moving && (await readBranch(git, spec.branch));
  return moving && ref && (await isAncestor(git, moving.to_sha, ref.sha)) ? moving.then : null;
}
