// The checks that look at a task's files before the engine commits them. `core/checks.ts` decides
// which of them apply.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { slice } from '../../base/text';
import { listOf } from '../../base/words';
import { changesBetween, pathsOf } from '../../git/changes';
import type { Git } from '../../git/git';
import { gitOnDisk } from '../../git/snapshot';
import { nestedRepositories } from '../../git/submodules';
import { fixable } from '../context/failure';
import type { Run } from '../context/run';
import type { CheckId } from '../core/checks';
import type { TaskState } from '../core/task';
import { findBorrowedLines } from './borrow';
import { findCredentials } from './leaks';
import type { Uncollected } from './task-worktree';
import { findWeakening } from './weakening';

export type FileCheck = Exclude<CheckId<'collecting'>, 'resolution'>;

/** Each returns what is wrong and how to fix it, or null. */
const INSPECTORS: Record<
  FileCheck,
  (run: Run, task: TaskState, work: Uncollected) => Promise<string | null>
> = {
  markers: findMarkers,
  borrowed: findBorrowedLines,
  credentials: (run, _, work) => findCredentials(run, work),
  weakening: findWeakening,
};

/** Fails the task with everything that the checks find, so that accepting it overrules nothing unseen. */
export async function inspect(
  run: Run,
  task: TaskState,
  work: Uncollected,
  checks: FileCheck[],
): Promise<void> {
  const committed = pathsOf(await changesBetween(run.git, work.base, work.head));
  const checkout = run.git.at(run.state.spec.checkout);
  const nested = await nestedRepositories(checkout, [...committed, ...work.uncommitted]);
  if (nested.length > 0) {
    const message = `The agent wrote in ${listOf(nested)}, which in your checkout is a separate git repository. That work cannot land in this one. Remove it, and run it as a plan of that repository.`;
    throw fixable(task, message);
  }
  const found = await Promise.all(checks.map((check) => INSPECTORS[check](run, task, work)));
  const failed = checks.filter((_, at) => found[at]);
  if (failed.length > 0) throw fixable(task, found.filter(Boolean).join('\n\n'), failed);
}

const MARKER = '^(<{7}|>{7}) ';

const describeMarkers = (paths: string[]) =>
  `The agent left a conflict unresolved in ${listOf(paths)}. Take the markers out`;

/** Git forgets a conflict at a checkout or a stash, so this searches the edited files for markers. */
async function findMarkers(run: Run, { task }: TaskState, { folder, base, tree }: Uncollected) {
  if (/conflict|<{7}/i.test(slice(run.planText, task.body))) return null;
  const git = gitOnDisk(run.repository, folder);
  const search = ['diff', '-z', '--name-only', '--no-textconv', '--diff-filter=M', `-G${MARKER}`];
  const paths = await withNewMarkers(
    git,
    base,
    await git.list([...search, base, ...(tree ? [tree] : []), '--']),
  );
  return paths.length > 0 ? `${describeMarkers(paths)}. If they are meant, accept the task.` : null;
}

/** Fails the task for a conflict that git knows of. Nobody can overrule this. */
export async function refuseUnmerged(
  task: TaskState,
  git: Git,
  base: string,
  { unmerged, resolved = [] }: { unmerged: string[]; resolved?: string[] },
) {
  const paths = unique([...unmerged, ...(await withNewMarkers(git, base, resolved))]);
  if (paths.length > 0)
    throw fixable(task, `${describeMarkers(paths)}, and mark each file with \`git add\`.`);
}

/** The paths that have more conflict markers on disk than they have in `base`. */
async function withNewMarkers(git: Git, base: string, paths: string[]): Promise<string[]> {
  const markersIn = (text: string | null) => text?.match(new RegExp(MARKER, 'gm'))?.length ?? 0;
  const marked: string[] = [];
  for (const path of paths) {
    const now = markersIn(await readFile(join(git.cwd, path), 'latin1').catch(() => null));
    if (now > 0 && now > markersIn(await git.ask(['cat-file', 'blob', `${base}:${path}`])))
      marked.push(path);
  }
  return marked;
}
