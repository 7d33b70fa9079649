// `verify` must judge the commit, and not what an earlier commit left in the worktree.
import { entryOf } from '../../base/collections';
import { listOf } from '../../base/words';
import type { Git } from '../../git/git';
import { deleteUntracked } from '../../git/worktrees';
import { TaskFailure } from '../context/failure';
import type { JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { usesContainers } from '../core/runner';
import { leadingOut, workspaceLinks } from './linked-source';
import { dependenciesChanged } from './manifests';
import { copyIncluded, setUpWorktree } from './set-up';

/** What installers make. It follows from the manifests, and not from the source. */
const INSTALLED = [
  ...['node_modules', '.pnp.*', '.yarn', '.husky', '.venv', 'venv', '*.egg-info'],
  ...['vendor', '.bundle', 'deps', 'Pods', '.dart_tool'],
];

/** By run: the worktrees where `setup` only installed, so that its work holds for later commits. */
const onlyInstalled = new WeakMap<Run, Set<string>>();

/** Leaves the worktree, which is at `sha`, as a new one would be after `setup`. */
export async function setUpForVerify(run: Run, site: JobSite, git: Git, sha: string) {
  const { cwd } = site;
  const { setup, worktrees } = run.config.planloom;
  const lasting = entryOf(onlyInstalled, run, () => new Set<string>());
  const last = run.worktreesSetUp.has(cwd) && lasting.has(cwd) && run.state.setUps.get(cwd);
  const spared = [...worktrees.keep, ...INSTALLED];
  if (last && !(await dependenciesChanged(git, last.base_sha, sha))) {
    await deleteUntracked(git, spared);
    await copyIncluded(run, cwd);
  } else {
    lasting.delete(cwd);
    await deleteUntracked(git, worktrees.keep);
    await setUpWorktree(run, site, sha);
    if (setup && !(await hasBuilt(run, git, spared))) lasting.add(cwd);
  }
  if (!usesContainers(run.config)) requireOwnPackages(run, cwd);
}

async function hasBuilt({ state }: Run, git: Git, spared: string[]): Promise<boolean> {
  const { included = [], trees } = state.setUps.get(git.cwd) ?? {};
  const excludes = [...spared, '__pycache__'].map((pattern) => `--exclude=${pattern}`);
  const copied = new Set(included);
  if (trees) return true;
  return (await git.list(['ls-files', '-z', '--others', ...excludes])).some((p) => !copied.has(p));
}

function requireOwnPackages({ state }: Run, folder: string): void {
  const links = leadingOut(workspaceLinks(state.spec.checkout), folder);
  if (links.length === 0) return;
  throw new TaskFailure(
    'setup_failed',
    `Through ${listOf(links.map(({ through }) => through))}, verify would test your checkout's source in place of the task's. Have planloom.setup install the packages, and not link to your node_modules.`,
  );
}
