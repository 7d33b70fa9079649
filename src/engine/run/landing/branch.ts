import { entryOf } from '../../base/collections';
import { createQueue, type Queue } from '../../base/queue';
import { Refusal } from '../../base/refusal';
import { GitError, type Git } from '../../git/git';
import { pathWithin } from '../../git/ignored-files';
import { branchRef, isAncestor, readBranch, swapRef, type Ref } from '../../git/refs';
import { busyWith, linkedWorktrees } from '../../git/worktrees';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import type { RunState } from '../core/state';
import { keepCommit } from '../worktrees/save';

/**
 * Throws a `Refusal` if the branch is checked out anywhere but in one of the run's own worktrees.
 */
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
export async function holdsWhatLanded(git: Git, { tipSha, spec }: RunState, sha: string) {
  if (await isAncestor(git, tipSha, sha)) return true;
  const missing = await git.ask(['cherry', sha, tipSha, spec.baseSha]);
  return missing !== null && !/^\+/m.test(missing);
}

const queues = new WeakMap<Run, Queue>();

/** The branch must not be read while it is being moved. */
const oneAtATime = <T>(run: Run, step: () => Promise<T>) => entryOf(queues, run, createQueue)(step);

/** Reads the branch, after undoing any checkout or commit that an agent has made on it. */
async function reclaimed(run: Run): Promise<Ref | undefined> {
  const read = () => readBranch(run.git, run.state.spec.branch);
  const ref = await read();
  return ref && (await reclaim(run, ref)) ? read() : ref;
}

export const reclaimBranch = (run: Run) => oneAtATime(run, () => reclaimed(run));

/** Like `movableTip`, but creates the branch at the last logged commit if it does not exist. */
export const ensureBranch = (run: Run): Promise<string> =>
  oneAtATime(run, async () => {
    const { git, state } = run;
    refuseBusy(run);
    const ref = await reclaimed(run);
    if (ref) return checked(git, state, ref);
    await swapRef(git, branchRef(state.spec.branch), null, state.tipSha);
    return state.tipSha;
  });

/** Calls `announce` and then moves the branch. Returns false if someone else moved it first. */
export const moveBranch = (run: Run, from: string, to: string, announce: () => void) =>
  oneAtATime(run, async () => {
    const { branch } = run.state.spec;
    // `verify` may have run for minutes since the branch was last read.
    const ref = await reclaimed(run);
    if (ref?.sha !== from) return false;
    refuseCheckedOut(run.state, ref);
    refuseBusy(run);
    announce();
    try {
      await swapRef(run.git, branchRef(branch), from, to);
      return true;
    } catch (error) {
      if (error instanceof GitError && (await readBranch(run.git, branch))?.sha !== from)
        return false;
      throw error;
    }
  });

/** The event that is missing from the log if the engine crashed just after moving the branch. */
export async function unloggedMove(git: Git, { moving, spec }: RunState) {
  const ref = moving && (await readBranch(git, spec.branch));
  return moving && ref && (await isAncestor(git, moving.to_sha, ref.sha)) ? moving.then : null;
}

// An agent can switch to the feature branch, or commit on it. Neither may get past `verify`.

/** Matches a reflog entry that created a commit, as opposed to one that only moved HEAD to it. */
const MADE_HERE =
  /^(commit|cherry-pick|revert|am\b|rebase.*\((pick|continue|squash|fixup|reword)\))|Merge made by/;

const isRunsOwn = ({ worktreesPath }: RunState, folder: string) =>
  pathWithin(worktreesPath, folder) !== null;

/**
 * Detaches a worktree of the run that has the branch checked out, and saves and removes any commits
 * that agents made directly on it. Returns whether it did either.
 */
async function reclaim(run: Run, { sha, checkedOutIn }: Ref): Promise<boolean> {
  const { git, state } = run;
  const { branch } = state.spec;
  const detaches = checkedOutIn !== null && isRunsOwn(state, checkedOutIn);
  // The agent's files and commits stay as they are, and are collected as the task's.
  if (detaches) await git.at(checkedOutIn).run(['update-ref', '--no-deref', 'HEAD', 'HEAD']);
  if (sha === state.tipSha || (checkedOutIn && !detaches)) return detaches;

  const [added, byAgents] = await Promise.all([
    git.list(['rev-list', '--first-parent', `${state.tipSha}..${sha}`, '--']),
    commitsOfAgents(run),
  ]);
  const below = added.find((commit) => !byAgents.has(commit)) ?? state.tipSha;
  if (added.length === 0 || below === sha) {
    if (run.config.planloom.verify && (await isAncestor(git, state.tipSha, sha))) {
      run.note(`${branch} has commits that no task made, so verify has not checked them alone.`);
    }
    return detaches;
  }
  const reason = `What an agent committed straight on ${branch}`;
  await keepCommit(run, sha, { name: 'direct', taskId: null, reason });
  await swapRef(git, branchRef(branch), sha, below);
  run.note(
    `An agent committed straight on ${branch}. That was taken off and saved: work lands only when its task does.`,
  );
  return true;
}

async function commitsOfAgents({ git, state, repository }: Run): Promise<Set<string>> {
  const own = linkedWorktrees(repository).filter(({ folder }) => isRunsOwn(state, folder));
  const logs = await Promise.all(
    own.map(({ admin }) =>
      git.ask(['log', '-g', '--format=%H %gs', 'HEAD', '--'], { env: { GIT_DIR: admin } }),
    ),
  );
  const entries = logs.flatMap((log) => log?.split('\n') ?? []).map((line) => line.split(/ (.*)/));
  return new Set(entries.flatMap(([sha = '', what = '']) => (MADE_HERE.test(what) ? sha : [])));
}
