import { entryOf } from '../base/collections';
import { ABSENT, UNDECODED, type Change, type Commit, type Entry } from './changes';
import type { Repository } from './repository';
import { signsCommits } from './trees';

/** `fast-import` wants a ref to build on. It is reset before the end, so it is never written. */
const UNWRITTEN_REF = 'refs/planloom/transplant';

const foldersOf = (path: string) => [...path.matchAll(/\//g)].map((at) => path.slice(0, at.index));
const isSame = (a: Entry, b: Entry) => a.mode === b.mode && a.sha === b.sha;

/**
 * Whether `commits` can be cherry-picked after the changes in `earlier` without any merging,
 * because each finds its files as its own parent had them. A deletion may be half of a rename, so
 * it is left to git.
 */
export function needsNoMerging(earlier: Change[], commits: Commit[]): boolean {
  const held = new Map<string, Entry>();
  for (const change of [...earlier, ...commits.flatMap(({ changes }) => changes)]) {
    const last = held.get(change.path);
    if (change.mode === ABSENT || (last && !isSame(last, change.before))) return false;
    held.set(change.path, change);
  }
  return ![...held.keys()].flatMap(foldersOf).some((folder) => held.has(folder));
}

type Draft = Pick<Commit, 'author' | 'message'> & { changes: Entry[] };

const committers = new WeakMap<Repository, Promise<string | null>>();

/**
 * Returns the committer's identity, or null if commits must be signed, which `fast-import` cannot
 * do.
 */
const committerOf = (repository: Repository) =>
  entryOf(committers, repository, async () => {
    const { git } = repository;
    const [signs, ident] = await Promise.all([
      signsCommits(git),
      git.ask(['var', 'GIT_COMMITTER_IDENT']),
    ]);
    return signs ? null : ident;
  });

/**
 * Copies commits that need no merging onto `onto`, in one process and without a worktree, so the
 * repository's size does not matter. Returns null if only a cherry-pick can copy them faithfully.
 */
export async function transplant(repository: Repository, onto: string, commits: Draft[]) {
  const ident = await committerOf(repository);
  if (!ident) return null;
  const committer = ident.replace(/\d+(?= [-+]\d+$)/, String(Math.floor(Date.now() / 1000)));
  const input = [
    `reset ${UNWRITTEN_REF}\nfrom ${onto}`,
    ...commits.flatMap(({ author, message, changes }) => [
      `commit ${UNWRITTEN_REF}\nmark :1\nauthor ${author}\ncommitter ${committer}`,
      `data ${Buffer.byteLength(message)}\n${message}`,
      ...changes.map(({ mode, sha, path }) => `M ${mode} ${sha} ${quoted(path)}`),
      '\nget-mark :1',
    ]),
    `reset ${UNWRITTEN_REF}\ndone\n`,
  ].join('\n');
  if (input.includes(UNDECODED)) return null;
  const options = ['--quiet', '--done', '--date-format=raw-permissive'];
  return repository.git.list(['fast-import', ...options], { input });
}

const quoted = (path: string) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
