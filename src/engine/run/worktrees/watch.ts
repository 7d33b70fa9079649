// Agents run as the user, so they can change the checkout and any ref. This reports what changed
// there during a run, and saves what was overwritten. It cannot tell who made a change, so it never
// halts a run.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryOf, unique } from '../../base/collections';
import { logFailure } from '../../base/log';
import { count, listOf } from '../../base/words';
import { statusOf, UNDECODED, type Entry } from '../../git/changes';
import type { Git } from '../../git/git';
import { readHooks, restoreHooks, type Hooks } from '../../git/hooks';
import { branchRef, listRefs } from '../../git/refs';
import { overlay } from '../../git/trees';
import { entriesOf, statsOf } from '../../git/worktrees';
import { CONFIG_FILE } from '../../plan/config/config';
import type { Run } from '../context/run';
import { hashOf, taskBranch, workstreamBranches } from '../core/names';
import { keepCommit, keepTree } from './save';

interface Seen {
  checkout: CheckoutState;
  refs: RefsState;
  settings: SettingsState;
}

export class RepositoryWatch {
  private before: Promise<Seen | undefined> | undefined;
  /** Stores the starting state, for the engine that takes over after a crash. */
  private readonly file: string;

  constructor(private readonly run: Run) {
    this.file = join(run.folder, 'repository.json');
  }

  /** Records the starting state. It must finish before the first agent starts. */
  async begin(): Promise<void> {
    await (this.before ??= this.look().catch(logFailure('Reading the repository')));
  }

  async report(): Promise<void> {
    const { run } = this;
    const failed = logFailure('Comparing the repository');
    await repairRepository(run).catch(failed);
    rmSync(hooksFile(run), { force: true });
    const before = (await this.before) ?? storedIn<Seen>(this.file);
    if (!before) return;
    await Promise.all([
      reportCheckout(run, before.checkout).catch(failed),
      reportRefs(run, before.refs).catch(failed),
      reportSettings(run, before.settings).catch(failed),
    ]);
    this.before = undefined;
    rmSync(this.file, { force: true });
  }

  private async look(): Promise<Seen> {
    const { run } = this;
    const stored = storedIn<Seen>(this.file);
    if (stored) return stored;
    const [checkout, refs, settings] = await Promise.all([
      readCheckout(run),
      readRefs(run),
      readSettings(run),
      rememberHooks(run),
    ]);
    writeFileSync(this.file, JSON.stringify({ checkout, refs, settings }));
    return { checkout, refs, settings };
  }
}

interface CheckoutState {
  head: string;
  branch: string | null;
  /** Each uncommitted, included or `.env` file, with its size and time. */
  stamps: [string, string][];
  /** The content of the uncommitted ones, as objects that no ref holds. */
  copies: Entry[];
}

const MOST_FILES = 2000;
const LARGEST_FILE = 2 << 20;

/**
 * The checkout's status without the plan and the config, which users edit during a run to steer it.
 */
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

async function hashFiles(git: Git, paths: string[], ...flags: string[]): Promise<Entry[]> {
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

async function readCheckout(run: Run): Promise<CheckoutState> {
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
    copies: await hashFiles(git, dirty.slice(0, MOST_FILES), '-w'),
  };
}

async function reportCheckout(run: Run, before: CheckoutState): Promise<void> {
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
  const current = await hashFiles(
    git.at(state.spec.checkout),
    copies.map(({ path }) => path),
  );
  const held = new Set(current.map(({ path, sha }) => sha + path));
  const displaced = copies.filter(({ path, sha }) => !held.has(sha + path));
  if (displaced.length === 0) return;
  const reason = `Your uncommitted ${listOf(displaced.map(({ path }) => path))}, as before the run`;
  const tree = await overlay(git, before.head, displaced);
  await keepTree(run, tree, [before.head], { name: 'checkout', taskId: null, reason });
}

interface RefsState {
  /** The user's branches and tags. */
  refs: Record<string, string>;
  stash: { sha: string; subject: string }[];
}

const STASH = 'refs/stash';

async function readRefs({ git, state: { spec } }: Run): Promise<RefsState> {
  const made = workstreamBranches(spec).flatMap(({ head, combined }) => [head, combined ?? head]);
  const own = new Set([STASH, ...[spec.branch, ...made].map(branchRef)]);
  const found = await listRefs(git, 'refs/heads', 'refs/tags', STASH);
  const users = found.filter(
    ({ name }) => !own.has(name) && !name.startsWith('refs/heads/autopilot/'),
  );
  const entries = found.some(({ name }) => name === STASH)
    ? await git.list(['log', '-g', '--format=%H %gs', STASH, '--'])
    : [];
  return {
    refs: Object.fromEntries(users.map(({ name, sha }) => [name, sha])),
    stash: entries
      .map((line) => line.split(/ (.*)/))
      .map(([sha = '', subject = '']) => ({ sha, subject })),
  };
}

async function reportRefs(run: Run, before: RefsState): Promise<void> {
  const now = await readRefs(run);
  await reportMoves(run, before.refs, now.refs);
  await reportStash(run, before.stash, now.stash);
}

async function reportMoves(run: Run, before: RefsState['refs'], now: RefsState['refs']) {
  const { git } = run;
  const moves: string[] = [];
  for (const [ref, sha] of Object.entries(before)) {
    if (now[ref] === sha) continue;
    // Another run, alongside this one, moves its own branch.
    if ((await git.ask(['log', '-g', '-1', '--format=%gs', ref, '--'])) === 'planloom') continue;
    const name = ref.replace(/^refs\/\w+\//, '');
    moves.push(`${name} (${now[ref] ? 'moved from' : 'deleted at'} ${sha.slice(0, 8)})`);
    if (await git.ask(['rev-list', '-1', sha, '--not', '--branches', '--tags', '--remotes'])) {
      const reason = `${name} as it was before the run`;
      await keepCommit(run, sha, { name: 'branch', taskId: null, reason });
    }
  }
  if (moves.length > 0) {
    run.note(
      `Your branches or tags changed during the run: ${listOf(moves)}. If you did not do that, an agent did.`,
    );
  }
}

async function reportStash(run: Run, before: RefsState['stash'], now: RefsState['stash']) {
  const missingFrom = (list: typeof now) => (entry: (typeof now)[number]) =>
    !list.some(({ sha }) => sha === entry.sha);
  const taken = before.filter(missingFrom(now));
  for (const { sha, subject } of taken) {
    await keepCommit(run, sha, { name: 'stash', taskId: null, reason: `Your stash "${subject}"` });
  }
  const [first] = taken;
  if (first) {
    run.note(
      `Your stash lost ${count(taken.length, 'change')} during the run. If an agent popped one, it may have landed with that task. Each is saved; \`git stash store ${first.sha.slice(0, 12)}\` puts back the newest.`,
    );
  }
  const madeOn = new Set(
    now.filter(missingFrom(before)).map(({ subject }) => /on (\S+):/i.exec(subject)?.[1]),
  );
  // Older versions of git give only the last part of the branch's name.
  const branches = run.state.spec.tasks.flatMap(({ slug }) =>
    madeOn.has(slug) || madeOn.has(taskBranch(run.id, slug)) ? taskBranch(run.id, slug) : [],
  );
  if (branches.length > 0) {
    run.note(
      `An agent left work in your stash, from ${listOf(branches)}. That work has not landed.`,
    );
  }
}

/**
 * The repository's config, hooks and `info/` files. The values are hashed, since a URL may hold a
 * token.
 */
type SettingsState = Record<string, string>;

/** The config keys that a push or Git LFS writes, whose changes are not reported. */
const ROUTINE = /^(branch|lfs)\./;
const LFS_HOOK = /^#!\/bin\/sh\ncommand -v git-lfs /;

const textOf = ({ repository }: Run) => readFileSync(join(repository.commonDir, 'config'), 'utf8');

async function readSettings(run: Run): Promise<SettingsState> {
  const { commonDir } = run.repository;
  const values: SettingsState = {};
  for (const setting of await run.git.list(['config', '--local', '--list', '-z'])) {
    const [key = ''] = setting.split('\n');
    if (!ROUTINE.test(key)) values[key] = hashOf(values[key], setting);
  }
  const hooks = entriesOf(join(commonDir, 'hooks')).filter((name) => !name.endsWith('.sample'));
  for (const path of ['info/exclude', 'info/attributes', ...hooks.map((name) => `hooks/${name}`)]) {
    const file = join(commonDir, path);
    const text = statSync(file, { throwIfNoEntry: false })?.isFile()
      ? readFileSync(file, 'latin1')
      : '';
    if (text && !LFS_HOOK.test(text)) values[`.git/${path}`] = hashOf(text);
  }
  return values;
}

async function reportSettings(run: Run, before: SettingsState): Promise<void> {
  const values = await readSettings(run);
  const keys = unique([before, values].flatMap(Object.keys));
  const changed = keys.filter((key) => values[key] !== before[key]);
  if (changed.length > 0) {
    run.note(
      `The repository's hooks or git config changed during the run: ${listOf(changed)}. If you did not do that, an agent or a hook did.`,
    );
  }
}

const hooksFile = ({ folder }: Run) => join(folder, 'hooks.json');
const hooksAtStart = new WeakMap<Run, Promise<Hooks>>();

/** The user's hooks before any `setup` or agent ran. They are stored, in case the engine crashes. */
export const rememberHooks = (run: Run) =>
  entryOf(hooksAtStart, run, async () => {
    const left = storedIn<Hooks>(hooksFile(run));
    if (left) await restoreHooks(run.repository, left, run.state.worktreesPath);
    const hooks = await readHooks(run.repository);
    writeFileSync(hooksFile(run), JSON.stringify(hooks), { mode: 0o600 });
    return hooks;
  });

function storedIn<T>(file: string): T | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as T;
  } catch {
    // The file is missing because no engine crashed, or incomplete because one crashed while
    // writing it.
    return undefined;
  }
}

/** Undoes what a command in a worktree did to the shared git folder that would break the user's checkout. */
export async function repairRepository(run: Run): Promise<void> {
  await undoBare(run);
  await restoreHooks(run.repository, await rememberHooks(run), run.state.worktreesPath);
}

/** A hook that runs `git init`, set off by an agent's own commit, leaves git unusable in the checkout. */
async function undoBare(run: Run): Promise<void> {
  const isMain = join(run.state.spec.checkout, '.git') === run.repository.commonDir;
  if (!isMain || !/^\s*bare\s*=\s*true/m.test(textOf(run))) return;
  await run.git.run(['config', '--local', 'core.bare', 'false']);
  run.note(
    'core.bare was turned on during the run, and has been turned off again. A commit hook that runs `git init` does that in a worktree, unless it unsets GIT_DIR.',
  );
}
