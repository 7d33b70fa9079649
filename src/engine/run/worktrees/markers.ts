// Conflict markers must not land, whatever the agent told git about them.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { slice } from '../../base/text';
import { listOf } from '../../base/words';
import type { Git } from '../../git/git';
import { carryOn, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import type { TaskState } from '../core/state';

const MARKER = '^(<{7}|>{7}) ';

interface Work {
  git: Git;
  base: string;
  /** The work as a tree. Without one, it is what the worktree holds. */
  tree?: string;
  /** The paths that git knows to be in conflict, and those that it was told are resolved. */
  unmerged?: string[];
  resolved?: string[];
}

export async function refuseConflicts(run: Run, task: TaskState, work: Work): Promise<void> {
  const { git, base, tree, unmerged = [], resolved = [] } = work;
  // Git forgets a conflict at a checkout or a stash, so edited files are searched too.
  const mayBeMeant = task.accepted || /conflict|<{7}/i.test(slice(run.planText, task.task.body));
  const search = ['diff', '-z', '--name-only', '--no-textconv', '--diff-filter=M', `-G${MARKER}`];
  const edited = mayBeMeant ? [] : await git.list([...search, base, ...(tree ? [tree] : []), '--']);
  const paths = unique([
    ...unmerged,
    ...(await withNewMarkers(git, base, [...resolved, ...edited])),
  ]);
  if (paths.length === 0) return;
  const isKnown = paths.some((path) => unmerged.includes(path) || resolved.includes(path));
  const cure = isKnown
    ? ', and mark each file with `git add`'
    : '. If they are meant, accept the task';
  throw new TaskFailure(
    'other',
    `The agent left a conflict unresolved in ${listOf(paths)}. Take the markers out${cure}.`,
    carryOn(task),
  );
}

/** Those of the paths that have more markers on disk than they have in `base`. */
async function withNewMarkers(git: Git, base: string, paths: string[]): Promise<string[]> {
  const markersIn = (text: string | null) => text?.match(new RegExp(MARKER, 'gm'))?.length ?? 0;
  const marked: string[] = [];
  for (const path of paths) {
    const now = markersIn(await readFile(join(git.cwd, path), 'latin1').catch(() => null));
    if (now > 0 && now > markersIn(await git.ask(['cat-file', 'blob', `${base}:${path}`]))) {
      marked.push(path);
    }
  }
  return marked;
}
