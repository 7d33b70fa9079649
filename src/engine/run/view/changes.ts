import { existsSync } from 'node:fs';
import { join } from 'node:path';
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
  if (!task) return between(git, view.spec.baseSha, view.tipSha);
  const { state, commits, baseSha, tipSha, worktree } = task;
  const last = commits.at(-1);
  if (state === 'merged' && last) return between(git, `${commits[0]}^`, last);
  if (baseSha && tipSha) return between(git, baseSha, tipSha);
  return baseSha && worktree
    ? inWorktree(view, task, git.at(worktree), baseSha)
    : Promise.resolve([]);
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
export async function landedCommits({ spec, tipSha, folder }: RunView) {
  const range = `${spec.baseSha}..${tipSha}`;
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
