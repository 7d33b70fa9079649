// A worktree that moves to another commit must not keep what `setup` built from the last one.
import { entryOf } from '../../base/collections';
import type { Git } from '../../git/git';
import { deleteUntracked } from '../../git/worktrees';
import type { JobSite } from '../context/jobs';
import { holdsCopyOfSource } from '../context/python-source';
import type { Run } from '../context/run';
import { runnerOf } from '../context/runner';
import { dependenciesChanged } from './manifests';
import { copyIncluded, setUpWorktree } from './set-up';

/** What installers make. It follows from the manifests, and not from the source. */
const INSTALLED = [
  ...['node_modules', '.pnp.*', '.yarn', '.husky', '.venv', 'venv', '*.egg-info'],
  ...['vendor', '.bundle', 'deps', 'Pods', '.dart_tool'],
];

/** By run and worktree: a `setup` that only installed, so that its work holds for later commits. */
const onlyInstalled = new WeakMap<Run, Map<string, string>>();

/** Leaves the worktree, which is at `sha`, as a new one would be after `setup`. */
export async function renewSetUp(run: Run, site: JobSite, sha: string) {
  const { cwd } = site;
  const git = run.git.at(cwd);
  const { setup, worktrees } = run.config.planloom;
  const lasting = entryOf(onlyInstalled, run, () => new Map<string, string>());
  const holds = setup && lasting.get(cwd) === setup && run.worktreesSetUp.has(cwd);
  const last = holds && run.state.setUps.get(cwd);
  const spared = [...worktrees.keep, ...INSTALLED];
  if (last && !(await dependenciesChanged(git, last.base_sha, sha))) {
    await clean(run, git, spared);
    await copyIncluded(run, cwd);
  } else {
    lasting.delete(cwd);
    await clean(run, git, worktrees.keep);
    await setUpWorktree(run, site, sha);
    if (setup && !(await hasBuilt(run, git, spared))) lasting.set(cwd, setup);
  }
}

async function clean(run: Run, git: Git, spared: string[]): Promise<void> {
  await deleteUntracked(git, spared);
  runnerOf(run).copy?.deleteUntracked(git.cwd, spared);
}

async function hasBuilt(run: Run, git: Git, spared: string[]): Promise<boolean> {
  const { included = [], trees } = run.state.setUps.get(git.cwd) ?? {};
  if (trees || holdsCopyOfSource(git.cwd)) return true;
  const unbuilt = [...spared, '__pycache__'];
  const { copy } = runnerOf(run);
  if (copy) return copy.hasUntracked(git.cwd, unbuilt);
  const excludes = unbuilt.map((pattern) => `--exclude=${pattern}`);
  const copied = new Set(included);
  return (await git.list(['ls-files', '-z', '--others', ...excludes])).some((p) => !copied.has(p));
}
