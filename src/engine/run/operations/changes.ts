import { dirname, join } from 'node:path';
import { groupBy } from '../../base/collections';
import {
  ABSENT,
  changesBetween,
  readBlob,
  SUBMODULE,
  type Change,
  type Entry,
} from '../../git/changes';
import { Git } from '../../git/git';
import { Run } from '../context/run';
import { taskIn } from '../core/state';
import { previewWork } from '../landing/collect';
import { Journal } from '../storage/journal';
import { findRun } from '../storage/runs';
import type { RunView, TaskView } from '../view/run-view';

/** A path in a commit, or a file on disk. */
export type Version = { commit: string; path: string } | { file: string };

export interface FileChange {
  path: string;
  before: Version | null;
  after: Version | null;
  /** The id of its content afterwards, which tells whether it has changed again. */
  blob: string;
}

/**
 * What a task has changed, or with no task, all that has landed. For a task that has not landed, this
 * is what accepting it would land, including edits made in its worktree since its agent ended.
 */
export async function taskChanges(view: RunView, taskId: string | null): Promise<FileChange[]> {
  const git = new Git(view.spec.checkout);
  const task = view.tasks.find(({ id }) => id === taskId);
  if (!task) return between(git, view.forkSha, view.tipSha);
  if (task.state === 'merged' && task.commits.length > 0) return ofCommits(git, task.commits);
  return (task.worktree && (await inWorktree(view, task))) || committed(git, task);
}

/**
 * The paths that accepting a task would land differently from what a person was `shown`. The default
 * is the task's own commits, if it has any.
 */
export async function unseenChanges(view: RunView, taskId: string, shown?: FileChange[]) {
  const task = view.tasks.find(({ id }) => id === taskId);
  if (!task || !(shown ?? task.tipSha)) return [];
  const seen = shown ?? (await committed(new Git(view.spec.checkout), task));
  return [...groupBy([...seen, ...(await taskChanges(view, taskId))], ({ path }) => path)]
    .filter(([, [before, now]]) => before?.blob !== now?.blob)
    .map(([path]) => path);
}

const committed = async (git: Git, { baseSha, tipSha }: TaskView) =>
  baseSha && tipSha ? between(git, baseSha, tipSha) : [];

/**
 * Combines the changes of these commits. One diff would not do, since other tasks' commits may lie
 * between them.
 */
async function ofCommits(git: Git, commits: string[]): Promise<FileChange[]> {
  const each = await Promise.all(commits.map((sha) => between(git, `${sha}^`, sha)));
  return [...groupBy(each.flat(), ({ path }) => path)]
    .map(([path, all]) => ({
      path,
      before: all[0]?.before ?? null,
      after: all.at(-1)?.after ?? null,
      blob: all.at(-1)?.blob ?? '',
    }))
    .filter(({ before, after }) => before ?? after);
}

export const fileAt = (checkout: string, commit: string, path: string): Promise<Uint8Array> =>
  readBlob(new Git(checkout), `${commit}:${path}`);

const isFile = ({ mode }: Entry) => mode !== ABSENT && mode !== SUBMODULE;

const fileChanges = (
  changes: Change[],
  from: string,
  after: (path: string, blob: string) => Version,
) =>
  changes
    .map((change) => ({
      path: change.path,
      before: isFile(change.before) ? { commit: from, path: change.path } : null,
      after: isFile(change) ? after(change.path, change.sha) : null,
      blob: change.sha,
    }))
    .filter(({ before, after }) => before ?? after);

const between = async (git: Git, from: string, to: string): Promise<FileChange[]> =>
  fileChanges(await changesBetween(git, from, to), from, (path) => ({ commit: to, path }));

async function inWorktree({ spec, run: id }: RunView, task: TaskView) {
  const { repository, folder, state } = await findRun(spec.checkout, id);
  const run = new Run(repository, folder, new Journal(folder, state, null));
  const preview = await previewWork(run, taskIn(state, task.id));
  if (!preview) return null;
  const { tipSha } = task;
  const own = tipSha ? await changesBetween(run.git, preview.base, tipSha) : [];
  const blobs = new Map(own.map(({ path, sha }) => [path, sha]));
  // A file that has not changed since it was committed is read from the commit, so that its lines
  // can be blamed.
  return fileChanges(preview.changes, preview.base, (path, blob) =>
    tipSha && blobs.get(path) === blob
      ? { commit: tipSha, path }
      : { file: join(preview.folder, path) },
  );
}

/** The commits that have landed, oldest first. Empty if git no longer has them. */
export async function landedCommits({ forkSha, tipSha, folder }: RunView) {
  const range = `${forkSha}..${tipSha}`;
  // The state folder holds a `.git` of its own, so git must start above it.
  const log = await new Git(dirname(dirname(folder)), { porcelain: true }).ask([
    'log',
    '--reverse',
    '--format=%h %s',
    range,
    '--',
  ]);
  return (log ? log.split('\n') : []).map((line) => {
    const [sha = '', ...words] = line.split(' ');
    return { sha, subject: words.join(' ') };
  });
}
