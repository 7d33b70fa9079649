import { realpathSync } from 'node:fs';
import { entryOf } from '../../base/collections';
import { messageOf } from '../../base/refusal';
import { statusOf, type Status } from '../../git/changes';
import type { Git } from '../../git/git';
import { copyFiles, pathWithin } from '../../git/ignored-files';
import { snapshot } from '../../git/snapshot';
import { fillSubmodules } from '../../git/submodules';
import { deleteUntracked } from '../../git/worktrees';
import { asTaskFailure, TaskFailure } from '../context/failure';
import { runCommand, type JobSite } from '../context/jobs';
import { holdsCopyOfSource, linkWorkspaces, workspaceLinks } from '../context/linked-source';
import type { Run } from '../context/run';
import { runnerOf } from '../context/runner';
import { usesContainers } from '../core/spec';
import { sharedWorktree } from '../storage/paths';
import { ignoredWork } from './ignored-work';
import { rememberSetUp, withoutSetUp } from './left-out';
import { dependenciesChanged } from './manifests';
import { rememberHooks, repairRepository } from './watch';

/** Gives a worktree what a checkout lacks: ignored files, submodules, and the work of `setup`. */
export async function setUpWorktree(run: Run, site: JobSite, base: string): Promise<void> {
  const { cwd } = site;
  const { setup, worktrees } = run.config.planloom;
  // A `setup` that fails may have undone what the last one did.
  run.worktreesSetUp.delete(cwd);
  const status = () => statusOf(run.git.at(cwd), 'all', { ignored: true });
  // The ignored files of an agent's earlier turn must not pass for the output of `setup`.
  const mayBeUsed = run.state.setUps.has(cwd) || worktrees.keep.length > 0;
  const agentsOwn = mayBeUsed ? ignoredWork(run, cwd, (await status()).ignored) : [];
  const included = await copyIncluded(run, cwd);
  let trees = null;
  let ignored: string[] = [];
  if (setup) {
    const content = async ({ dirty }: Status) => {
      if (dirty.length === 0) return base;
      return (await snapshot(run.repository, cwd, { tracked: base, without: included })).tree;
    };
    // Only the shared worktree can hold agents' uncommitted work by now.
    const isShared = cwd === sharedWorktree(run.state);
    const before = isShared
      ? await withoutSetUp(run, cwd, base, await content(await status()))
      : base;
    await rememberHooks(run);
    await runCommand(run, 'setup', site).finally(() => repairRepository(run));
    const left = await status();
    const after = await content(left);
    if (after !== before) trees = { before, after };
    ignored = left.ignored;
  } else if (worktrees.keep.length > 0) ignored = (await status()).ignored;
  const made = [...ignored, ...included, ...ownPackages(run, cwd)];
  if (made.length > 0) rememberSetUp(run, cwd, made, agentsOwn);
  run.worktreesSetUp.add(cwd);
  if (included.length > 0 || setup || run.state.setUps.has(cwd)) {
    run.report({
      event: 'run.worktree_set_up',
      worktree_path: cwd,
      base_sha: base,
      included,
      trees,
    });
  }
}

/** Only a worktree inside the checkout would find the checkout's packages. */
function ownPackages({ state, config }: Run, folder: string): string[] {
  const { checkout } = state.spec;
  if (usesContainers(config) || pathWithin(checkout, folder) === null) return [];
  return linkWorkspaces(workspaceLinks(checkout), folder);
}

/** Copies the included files, which it returns, and fills the submodules. */
async function copyIncluded(run: Run, folder: string): Promise<string[]> {
  const { checkout } = run.state.spec;
  try {
    const included = await run.includedFiles();
    await copyFiles(checkout, folder, included);
    // An agent could have pointed `.gitmodules` anywhere, and no container would get the files.
    if (!usesContainers(run.config)) await fillReachable(run, folder);
    return included;
  } catch (error) {
    throw asTaskFailure(error, 'setup_failed');
  }
}

const unreachableIn = new WeakMap<Run, Map<string, string>>();

async function fillReachable(run: Run, folder: string): Promise<void> {
  const { checkout } = run.state.spec;
  const unreachable = entryOf(unreachableIn, run, () => new Map<string, string>());
  await fillSubmodules(run.git.at(folder), checkout, unreachable);
  for (const [local, cause] of unreachable) {
    const path = pathWithin(checkout, local);
    run.note(
      `The submodule ${path} cannot be reached, so it stays empty, as it is in your checkout. ${cause}`,
    );
  }
}

/**
 * Checks that git, run inside the folder, treats it as its own worktree. If it does not, the task
 * fails before its agent starts.
 */
export async function checkIsolation(run: Run, folder: string): Promise<void> {
  // As an agent's git would see it: nothing here keeps git from looking in the folders above.
  const git = run.git.at(folder).with({ env: { GIT_CEILING_DIRECTORIES: '' } });
  const problem = await git.run(['rev-parse', '--show-toplevel']).then(
    (top) => {
      const [pwd, root] = [realpathSync.native(folder), realpathSync.native(top)];
      if (pwd !== folder) return `the working directory is really ${pwd}`;
      return root === folder ? null : `git takes ${root} for the checkout`;
    },
    (error: unknown) => messageOf(error),
  );
  if (problem) {
    throw new TaskFailure('isolation_failed', `The worktree ${folder} is not isolated: ${problem}`);
  }
}

// A worktree that moves to another commit must not keep what `setup` built from the last one.

/**
 * The files and folders that package installers create. They depend on the manifests, and not on
 * the source.
 */
const INSTALLED = [
  ...['node_modules', '.pnp.*', '.yarn', '.husky', '.venv', 'venv', '*.egg-info'],
  ...['vendor', '.bundle', 'deps', 'Pods', '.dart_tool'],
];

/**
 * For each run and worktree, the `setup` command if it only installed packages, since its output is
 * then still valid for later commits.
 */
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
