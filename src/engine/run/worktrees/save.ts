import { join } from 'node:path';
import { unique } from '../../base/collections';
import { debug } from '../../base/log';
import { listOf } from '../../base/words';
import { ABSENT, changesBetween, pathsOf, writeBlob, type Entry } from '../../git/changes';
import { pathWithin } from '../../git/ignored-files';
import { isAncestor, readBranch } from '../../git/refs';
import { gitOnDisk, snapshot, statusOnDisk, withNestedFiles } from '../../git/snapshot';
import { bundleOwnCommits, hasSubmodules, holdsOwnWork } from '../../git/submodules';
import { commitTree, overlay } from '../../git/trees';
import { adminFolderOf, entriesOf, isWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import { savedRefs, taskBranch } from '../core/names';
import type { TaskState } from '../core/task';
import { ownWorktree } from '../storage/paths';
import { withoutSetUp } from './left-out';
import { ignoredWork } from './ignored-work';

export interface Label {
  /** The start of the saved ref's name. */
  name: string;
  taskId: string | null;
  reason: string;
}

/** Keeps a commit under `refs/planloom/saved/`, where `runs show` lists it. */
export async function keepCommit(run: Run, sha: string, { name, taskId, reason }: Label) {
  const ref = `${savedRefs(run.id)}${name}-${sha.slice(0, 8)}`;
  await run.git.run(['update-ref', ref, sha]);
  if (!run.state.saved.some((saved) => saved.ref === ref)) {
    run.report({ event: 'run.work_saved', ref, reason, of_task: taskId });
  }
}

/** Saves a tree as a commit on `parents`. It is never signed, since signing could fail. */
export async function keepTree(run: Run, tree: string, parents: string[], label: Label) {
  const commit = { tree, parents, message: label.reason, unsigned: true };
  await keepCommit(run, await commitTree(run.git, commit), label);
}

/**
 * Writes a worktree's files as a tree. It includes unsaved work in nested repositories, and the
 * ignored files that `pick` selects from those that agents wrote. The folders of those repositories
 * are added to `repositories`.
 */
export async function contentOf(
  run: Run,
  folder: string,
  tracked: string,
  pick: (written: string[]) => string[] | Promise<string[]>,
  repositories?: Set<string>,
): Promise<string> {
  const withIgnored = (ignored: string[]) => pick(ignoredWork(run, folder, ignored));
  const without = run.state.setUps.get(folder)?.included ?? (await run.includedFiles());
  const { tree, nested } = await snapshot(run.repository, folder, {
    tracked,
    without,
    withIgnored,
  });
  const atRisk: string[] = [];
  for (const path of nested) {
    const pinned = await run.git.ask(['rev-parse', '--quiet', '--verify', `${tracked}:${path}`]);
    const inner = run.git.at(join(folder, path));
    const unreadable = (error: unknown) => {
      debug(`The repository ${inner.cwd} could not be read, so its files are saved`, error);
      return true;
    };
    if (!pinned || (await holdsOwnWork(inner, pinned).catch(unreadable))) atRisk.push(path);
  }
  return withNestedFiles(run.repository, folder, { tree, nested: atRisk }, repositories);
}

/**
 * Saves the commits that only these repositories inside a worktree have. Each becomes a bundle file,
 * which leaves out the history that the repository's remotes hold.
 */
export async function keepHistories(
  run: Run,
  folder: string,
  repositories: Set<string>,
  task: TaskState | null,
): Promise<void> {
  const { git, state } = run;
  const entries: Entry[] = [];
  for (const inner of repositories) {
    const bundle = await bundleOwnCommits(git.at(inner));
    const path = `${pathWithin(folder, inner)}.bundle`;
    if (bundle) entries.push({ path, mode: '100644', sha: await writeBlob(git, bundle) });
  }
  if (entries.length === 0) return;
  await keepTree(run, await overlay(git, state.tipSha, entries), [state.tipSha], {
    name: 'nested',
    taskId: task?.task.id ?? null,
    reason: `The commits of nested repositories, in ${listOf(pathsOf(entries))}`,
  });
}

/** All that agents wrote in a worktree, as a tree. */
export async function workIn(
  run: Run,
  folder: string,
  base: string,
  repositories?: Set<string>,
): Promise<string> {
  let named: string[] = [];
  const tree = await contentOf(run, folder, base, (found) => (named = found), repositories);
  return withoutSetUp(run, folder, base, tree, new Set(named));
}

/**
 * Saves everything in a task's worktree and branch that is neither on the run's branch nor in the
 * commit `safe`. Returns whether there was any. If it throws, the caller must not remove them.
 */
export async function saveTaskWork(run: Run, task: TaskState, reason: string, safe?: string) {
  const { repository, git, state } = run;
  const folder = ownWorktree(state, task);
  const branch = taskBranch(run.id, task.task.slug);
  const whole = isWorktree(repository, folder);
  if (whole && safe && !hasSubmodules(folder)) {
    const status = await statusOnDisk(repository, gitOnDisk(repository, folder)).catch(
      (error: unknown) => {
        debug(`The status of ${folder} could not be read`, error);
        return null;
      },
    );
    const isClean = status?.dirty.length === 0 && status.head === safe && status.branch === branch;
    if (isClean && ignoredWork(run, folder, status.ignored).length === 0) return false;
  }

  const admin = adminFolderOf(repository, folder);
  const head =
    admin && (await git.ask(['rev-parse', '--verify', 'HEAD'], { env: { GIT_DIR: admin } }));
  const parents = unique([head, (await readBranch(git, branch))?.sha].flatMap((sha) => sha || []));
  const [first = state.tipSha] = parents;
  const repositories = new Set<string>();
  const tree = entriesOf(folder).some((name) => name !== '.git')
    ? await workIn(run, folder, first, repositories)
    : `${first}^{tree}`;
  // If a checkout or a removal was interrupted, a missing file is not an agent's deletion.
  const changes = (await changesBetween(git, first, tree)).filter(
    ({ mode }) => whole || mode !== ABSENT,
  );

  const label = { name: task.task.slug, taskId: task.task.id, reason };
  if (parents.length > 1 || changes.length > 0) {
    await keepTree(run, tree, unique([first, ...parents]), label);
  } else if (first === safe || (await isAncestor(git, first, state.tipSha))) return false;
  else await keepCommit(run, first, label);
  await keepHistories(run, folder, repositories, task);
  return true;
}
