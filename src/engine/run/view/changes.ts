import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../base/collections';
import { ABSENT, changesBetween, readBlob, SUBMODULE } from '../../git/changes';
import { Git } from '../../git/git';
import { covers } from '../../plan/paths';
import type { RunView, TaskView } from './run-view';

/** A path in a commit, or a file on disk. */
export type Version = { commit: string; path: string } | { file: string };

export interface FileChange {
  path: string;
  before: Version | null;
  after: Version | null;
}

/** What a task has changed so far, or with no task, all that has landed. It writes nothing. */
export function taskChanges(view: RunView, taskId: string | null): Promise<FileChange[]> {
  const git = new Git(view.spec.checkout);
  const task = view.tasks.find(({ id }) => id === taskId);
  if (!task) return between(git, view.forkSha, view.tipSha);
  const { state, commits, baseSha, tipSha, worktree } = task;
  if (state === 'merged' && commits.length > 0) return ofCommits(git, commits);
  if (baseSha && tipSha) return between(git, baseSha, tipSha);
  return baseSha && worktree
    ? inWorktree(view, task, git.at(worktree), baseSha)
    : Promise.resolve([]);
}

/** Other tasks' commits may lie between a task's own and its follow-ups. */
async function ofCommits(git: Git, commits: string[]): Promise<FileChange[]> {
  const each = await Promise.all(commits.map((sha) => between(git, `${sha}^`, sha)));
  return [...groupBy(each.flat(), ({ path }) => path)]
    .map(([path, all]) => ({
      path,
      before: all[0]?.before ?? null,
      after: all.at(-1)?.after ?? null,
    }))
    .filter(({ before, after }) => before ?? after);
}

/** The task that wrote a line, counted from 1, of a file in a commit. Null for a line that none did. */
export async function authorOfLine(view: RunView, commit: string, path: string, line: number) {
  const args = [
    'blame',
    '--porcelain',
    '--ignore-revs-file=',
    `-L${line},${line}`,
    commit,
    '--',
    path,
  ];
  const sha = (await new Git(view.spec.checkout).ask(args))?.split(' ')[0];
  return view.tasks.find(({ commits }) => sha && commits.includes(sha))?.id ?? null;
}

export const fileAt = (checkout: string, commit: string, path: string): Promise<Uint8Array> =>
  readBlob(new Git(checkout), `${commit}:${path}`);

async function between(git: Git, from: string, to: string): Promise<FileChange[]> {
  const version = (commit: string, { path, mode }: { path: string; mode: string }) =>
    mode === ABSENT || mode === SUBMODULE ? null : { commit, path };
  return (await changesBetween(git, from, to))
    .map((change) => ({
      path: change.path,
      before: version(from, change.before),
      after: version(to, change),
    }))
    .filter(({ before, after }) => before ?? after);
}

async function inWorktree({ spec }: RunView, task: TaskView, git: Git, base: string) {
  const diff = ['diff', '-z', '--name-only', '--no-renames', '--ignore-submodules', base];
  const [tracked, added, untracked] = await Promise.all([
    git.list([...diff, '--']),
    git.list([...diff, '--diff-filter=A', '--']),
    git.list(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  const workstream = spec.workstreams.find(({ id }) => id === task.workstream);
  const isMine = (path: string) =>
    workstream?.isolation !== 'in-process' || workstream.scope.some((part) => covers(part, path));
  const isNew = new Set([...added, ...untracked]);
  return [...new Set([...tracked, ...untracked])]
    .filter((path) => !path.endsWith('/') && isMine(path))
    .map((path) => ({
      path,
      before: isNew.has(path) ? null : { commit: base, path },
      after: existsSync(join(git.cwd, path)) ? { file: join(git.cwd, path) } : null,
    }));
}

/** The commits that have landed, oldest first. Empty when they are gone since. */
export async function landedCommits({ forkSha, tipSha, folder }: RunView) {
  const range = `${forkSha}..${tipSha}`;
  const log = await new Git(folder, { porcelain: true }).ask([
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
