import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Entry } from './changes';
import type { Git } from './git';

/**
 * Calls `use` with a `Git` that has a temporary index, which starts empty or as a copy of `seed`.
 */
export async function withPrivateIndex<T>(
  git: Git,
  seed: string | null,
  use: (git: Git) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'planloom-index-'));
  const index = join(folder, 'index');
  try {
    // Git trusts an entry only if it is older than the index, so the copy must be no newer.
    if (seed && existsSync(seed)) cpSync(seed, index, { preserveTimestamps: true });
    return await use(git.with({ env: { GIT_INDEX_FILE: index } }));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function stageEntries(git: Git, entries: Entry[]): Promise<void> {
  const input = entries.map(({ mode, sha, path }) => `${mode} ${sha}\t${path}\0`).join('');
  if (input) await git.run(['update-index', '-z', '--index-info'], { input });
}

/** Stages these files even if git ignores them. */
export async function stageFiles(git: Git, paths: string[]): Promise<void> {
  const input = paths.map((path) => `${path}\0`).join('');
  if (input) await git.run(['update-index', '-z', '--add', '--replace', '--stdin'], { input });
}

export async function unstage(git: Git, paths: string[]): Promise<void> {
  const input = paths.map((path) => `${path}\0`).join('');
  if (input) await git.run(['update-index', '-z', '--force-remove', '--stdin'], { input });
}

/** The tree of `treeish` with these entries in place of its own. */
export const overlay = (outer: Git, treeish: string, entries: Entry[]) =>
  withPrivateIndex(outer, null, async (git) => {
    await git.run(['read-tree', treeish]);
    await stageEntries(git, entries);
    return git.run(['write-tree']);
  });

export const signsCommits = async (git: Git) =>
  (await git.ask(['config', '--type=bool', 'commit.gpgSign'])) === 'true';

interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  /** The commit whose author it keeps. */
  authorOf?: string;
  /** `commit-tree` ignores `commit.gpgSign`, so it is looked up unless this is set. */
  unsigned?: boolean;
}

export async function commitTree(git: Git, commit: NewCommit): Promise<string> {
  const { tree, parents, message, authorOf, unsigned } = commit;
  const sign = !unsigned && (await signsCommits(git));
  const args = [...(sign ? ['-S'] : []), ...parents.flatMap((parent) => ['-p', parent])];
  const env = authorOf ? await authorship(git, authorOf) : {};
  return git.run(['commit-tree', ...args, tree], { input: `${message.trimEnd()}\n`, env });
}

async function authorship(git: Git, sha: string) {
  const author = await git.run(['log', '-1', '--date=raw', '--format=%an%n%ae%n%ad', sha, '--']);
  const [name = '', email = '', date = ''] = author.split('\n');
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
}

/** The messages of a commit or a range, oldest first. */
export const messagesOf = (git: Git, ...revisions: string[]) =>
  git.run(['log', '--reverse', '--no-notes', '--format=%B', ...revisions, '--']);

/**
 * Whether signing is required and a commit on the first-parent chain of `base..tip` is unsigned.
 */
export async function lacksSignature(git: Git, base: string, tip: string): Promise<boolean> {
  if (base === tip || !(await signsCommits(git))) return false;
  const commits = await git.run(['rev-list', '--first-parent', '--header', `${base}..${tip}`]);
  // Message lines are indented, so none can be mistaken for a header.
  return commits.split('\0').some((commit) => commit && !/^gpgsig(-sha256)? /m.test(commit));
}
