import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../../base/collections';
import { listOf } from '../../../base/words';
import { statusOf, UNDECODED, type Entry } from '../../../git/changes';
import type { Git } from '../../../git/git';
import { commitTree, overlay } from '../../../git/trees';
import { CONFIG_FILE } from '../../../plan/config/config';
import type { Run } from '../../context/run';
import { keepCommit } from '../save';
import { statsOf } from '../set-up-output';

export interface CheckoutState {
  head: string;
  branch: string | null;
  /** Each uncommitted, included or `.env` file, with its size and time. */
  stamps: [string, string][];
  /** The content of the uncommitted ones, as objects that no ref holds. */
  copies: Entry[];
}

const MOST_FILES = 2000;
const LARGEST_FILE = 2 << 20;

/** Users edit the plan and the config during a run to steer it. */
async function statusIn({ git, state }: Run) {
  const { checkout, planPath } = state.spec;
  const status = await statusOf(git.at(checkout));
  const dirty = status.dirty.filter((path) => path !== planPath && path !== CONFIG_FILE);
  return { ...status, dirty };
}

function stampOf({ state }: Run, path: string): string {
  const stats = statsOf(join(state.spec.checkout, path));
  return stats && !stats.isDirectory() ? `${stats.size} ${stats.mtimeMs}` : '';
}

async function entriesOf(git: Git, paths: string[], ...flags: string[]): Promise<Entry[]> {
  const files = paths.flatMap((path) => {
    const stats = /^"|[\r\n]/.test(path) ? null : statsOf(join(git.cwd, path));
    if (!stats?.isFile() || stats.size > LARGEST_FILE || path.includes(UNDECODED)) return [];
    return { path, mode: stats.mode & 0o100 ? '100755' : '100644' };
  });
  const input = files.map(({ path }) => `${path}\n`).join('');
  const hash = ['hash-object', ...flags, '--no-filters', '--stdin-paths'];
  const shas = input ? (await git.ask(hash, { input }))?.split('\n') : null;
  return shas ? files.map((file, at) => ({ ...file, sha: shas[at] ?? '' })) : [];
}

export async function readCheckout(run: Run): Promise<CheckoutState> {
  const [{ head, branch, dirty }, included] = await Promise.all([
    statusIn(run),
    run.includedFiles(),
  ]);
  const git = run.git.at(run.state.spec.checkout);
  const settings = readdirSync(git.cwd).filter((name) => name.startsWith('.env'));
  const watched = [...dirty, ...settings, ...included.slice(0, MOST_FILES)];
  return {
    head,
    branch,
    stamps: watched.map((path) => [path, stampOf(run, path)]),
    copies: await entriesOf(git, dirty.slice(0, MOST_FILES), '-w'),
  };
}

export async function reportCheckout(run: Run, before: CheckoutState): Promise<void> {
  const { git, state } = run;
  const now = await statusIn(run);
  if (now.branch !== before.branch && now.branch !== state.spec.branch) {
    const [from, to] = [before, now].map(({ branch }) => branch ?? 'a detached HEAD');
    run.note(`Your checkout went from ${from} to ${to} during the run.`);
  }
  const stamps = new Map(before.stamps);
  const changed = unique([...now.dirty, ...stamps.keys()]).filter(
    (path) => stamps.get(path) !== stampOf(run, path),
  );
  if (changed.length === 0) return;
  run.note(
    `Your checkout changed during the run: ${listOf(changed)}. Those changes are not on the branch. If they are not yours, an agent wrote outside its worktree.`,
  );

  const touched = new Set(changed);
  const copies = before.copies.filter(({ path }) => touched.has(path));
  const current = await entriesOf(
    git.at(state.spec.checkout),
    copies.map(({ path }) => path),
  );
  const held = new Set(current.map(({ path, sha }) => sha + path));
  const displaced = copies.filter(({ path, sha }) => !held.has(sha + path));
  if (displaced.length === 0) return;
  const reason = `Your uncommitted ${listOf(displaced.map(({ path }) => path))}, as before the run`;
  const tree = await overlay(git, before.head, displaced);
  const commit = { tree, parents: [before.head], message: reason, unsigned: true };
  await keepCommit(run, await commitTree(git, commit), { name: 'checkout', taskId: null, reason });
}
