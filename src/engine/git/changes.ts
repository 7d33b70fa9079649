import type { Git } from './git';

/** One path's entry after a change. A deleted path has the mode `ABSENT`. */
export interface Entry {
  path: string;
  mode: string;
  sha: string;
}

export interface Change extends Entry {
  before: Entry;
}

export interface Commit {
  sha: string;
  parents: string[];
  /** Name, address and time, as a commit holds them. */
  author: string;
  message: string;
  /** The changes relative to its first parent. */
  changes: Change[];
}

export const ABSENT = '000000';
export const SUBMODULE = '160000';
/** The replacement character, which decoding leaves in place of bytes that are not UTF-8. */
export const UNDECODED = '\uFFFD';

const RAW = ['-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];

export const pathsOf = (entries: { path: string }[]) => entries.map(({ path }) => path);

function changeOf(header: string, path: string): Change {
  const [oldMode = '', mode = '', oldSha = '', sha = ''] = header.trim().slice(1).split(' ');
  return { path, mode, sha, before: { path, mode: oldMode, sha: oldSha } };
}

/** Lists the changes between two commits or trees. */
export async function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  if (from === to) return [];
  const fields = await git.list(['diff-tree', '-r', ...RAW, from, to]);
  return fields.flatMap((field, at) => (at % 2 ? changeOf(fields[at - 1] ?? '', field) : []));
}

/** The first-parent chain of `base..tip`, oldest first. */
export async function commitsBetween(git: Git, base: string, tip: string): Promise<Commit[]> {
  const format = ['--format=%H %P%n%an <%ae> %ad%n%B', '--date=raw', '--encoding=UTF-8'];
  const shape = ['--first-parent', '--reverse', '--no-notes', ...format];
  const fields = await git.list(['log', ...shape, ...RAW, `${base}..${tip}`, '--']);
  const commits: Commit[] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = (fields[at] ?? '').trimStart();
    if (field.startsWith(':')) commits.at(-1)?.changes.push(changeOf(field, fields[++at] ?? ''));
    else if (field) {
      const [shas = '', author = '', ...message] = field.split('\n');
      const [sha = '', ...parents] = shas.trim().split(' ');
      commits.push({ sha, parents, author, message: message.join('\n'), changes: [] });
    }
  }
  return commits;
}

export interface Status {
  head: string;
  /** Null when HEAD is detached. */
  branch: string | null;
  /** Changed and untracked paths. A repository inside the worktree ends in `/`. */
  dirty: string[];
  /**
   * The dirty paths that are new or modified files and are not staged. Null if there is any other
   * kind of unstaged change, such as a deletion.
   */
  unstagedFiles: string[] | null;
  /** Submodules with changes that they have not committed. */
  dirtySubmodules: string[];
  unmerged: string[];
  /** The ignored paths, if requested. A folder ends in `/` and covers everything in it. */
  ignored: string[];
}

const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1 };

export async function statusOf(
  git: Git,
  untracked: 'all' | 'normal' = 'all',
  { ignored = false } = {},
): Promise<Status> {
  const options = ['--branch', '--no-ahead-behind', '--no-renames', '--ignore-submodules=none'];
  const status: Status = {
    head: '',
    branch: null,
    dirty: [],
    unstagedFiles: [],
    dirtySubmodules: [],
    unmerged: [],
    ignored: [],
  };
  for (const line of await git.list([
    'status',
    '--porcelain=v2',
    '-z',
    `-u${untracked}`,
    ...options,
    ...(ignored ? ['--ignored=matching'] : []),
  ])) {
    const [kind = '', key = '', value = ''] = line.split(' ');
    if (kind === '#') {
      if (key === 'branch.oid') status.head = value;
      if (key === 'branch.head' && value !== '(detached)') status.branch = value;
      continue;
    }
    if (kind === '!') {
      status.ignored.push(line.slice(2));
      continue;
    }
    const path = line.split(' ').slice(FIELDS_BEFORE_PATH[kind]).join(' ');
    status.dirty.push(path);
    if (kind === 'u') status.unmerged.push(path);
    if (kind === '?' || (kind === '1' && key[1] === 'M')) status.unstagedFiles?.push(path);
    else if (kind !== '1' || key[1] !== '.') status.unstagedFiles = null;
    if (kind === '1' && /^S.(M.|.U)$/.test(value)) status.dirtySubmodules.push(path);
  }
  return status;
}

/** Does the same as `git add --all`, but avoids scanning the worktree again where it can. */
export function stageAll(git: Git, { unstagedFiles }: Status): Promise<string> {
  const input = unstagedFiles?.map((path) => `${path}\0`).join('');
  if (input === undefined || input.includes(UNDECODED)) return git.run(['add', '--all']);
  return git.run(['update-index', '--add', '--replace', '-z', '--stdin'], { input });
}

export const readBlob = (git: Git, name: string) => git.bytes(['cat-file', 'blob', name]);

export const writeBlob = (git: Git, input: Buffer) =>
  git.run(['hash-object', '-w', '--stdin'], { input });
