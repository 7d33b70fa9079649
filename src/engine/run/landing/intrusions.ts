// An agent can switch to the feature branch, or commit on it. Neither may get past `verify`.
import { branchRef, isAncestor, swapRef, type Ref } from '../../git/refs';
import { pathWithin } from '../../git/ignored-files';
import { linkedWorktrees } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { RunState } from '../core/state';
import { keepCommit } from '../worktrees/save';

/** An entry in HEAD's log that made a commit, unlike one that only went to it. */
const MADE_HERE =
  /^(commit|cherry-pick|revert|am\b|rebase.*\((pick|continue|squash|fixup|reword)\))|Merge made by/;

export const isRunsOwn = ({ worktreesPath }: RunState, folder: string) =>
  pathWithin(worktreesPath, folder) !== null;

/** Takes the branch back from the run's worktrees, and their commits off it. Says if it did either. */
export async function reclaim(run: Run, { sha, checkedOutIn }: Ref): Promise<boolean> {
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
