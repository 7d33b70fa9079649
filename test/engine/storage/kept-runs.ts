/** A kept run is one JSON file that holds a whole repository, as a release left it. */
import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { startPlanloom } from '../../support/cli';
import { gitIn, scratchFolder, scratchRoot, writeFiles } from '../../support/repo';

/** A folder for each release, with a file for each scenario that it could reach. */
export const KEPT_RUNS = join(__dirname, '..', '..', 'fixtures', 'runs');
/** Where a kept run says that its repository is. */
const STAND_IN = '/kept/repository';

/**
 * Git's objects are kept as one pack. A lock names its machine and would count as held on any
 * other, so a crashed run is kept as `runs cleanup --force-unlock` leaves it.
 */
const LEFT_OUT = /^\.git\/(objects\/|hooks\/|description$)|^\.claude\/run-state\/repo\.lock/;

const keptFile = (release, scenario) => join(KEPT_RUNS, release, `${scenario}.json`);

/** The value with one root folder replaced by another, in all its strings. */
const relocated = (value, from, to) =>
  JSON.parse(JSON.stringify(value).replaceAll(from, () => to.replaceAll('\\', '/')));

/** Text stays readable. A folder is `null`. */
function contentOf(path) {
  if (statSync(path).isDirectory()) return null;
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) return { base64: bytes.toString('base64') };
  // A process's start names the machine's boot. With this one, no live process is taken for it.
  return bytes.toString().replace(/"start":"[^"]*"/g, '"start":"long ago"');
}

/** The repository with its worktrees, their indexes and any rebase in progress, and its runs. */
export function snapshotOf(root) {
  const git = (args, input = '') => execFileSync('git', args, { cwd: root, input });
  const paths = readdirSync(root, { recursive: true }).sort();
  const entries = paths
    .filter((path) => !LEFT_OUT.test(path))
    .filter((path) => !paths.some((other) => dirname(other) === path && !LEFT_OUT.test(other)))
    .map((path) => [path, contentOf(join(root, path))]);
  const ids = git(['cat-file', '--batch-all-objects', '--batch-check=%(objectname)']);
  const pack = git(['pack-objects', '--quiet', '--stdout'], ids).toString('base64');
  const files = relocated(Object.fromEntries(entries), root, STAND_IN);
  assertPortable([files, git(['cat-file', '--batch-all-objects', '--batch']).toString()]);
  return { files, pack };
}

/** What a command printed in `root`, in the form in which it is kept. */
export function portable(value, root) {
  const kept = relocated(value, root, STAND_IN);
  assertPortable(kept);
  return kept;
}

function assertPortable(value) {
  const text = JSON.stringify(value);
  for (const trace of [basename(scratchRoot), process.execPath, '/dist/', `"${hostname()}\\"`])
    assert.ok(!text.includes(trace), `The recording holds a trace of this machine: ${trace}`);
}

export const worktreesOf = (root) =>
  [...gitIn(root)('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)/gm)].map(
    ([, path]) => path,
  );

/** Makes a snapshot into a repository in a new folder, and gives that folder. */
export function unpack({ files, pack }) {
  const root = scratchFolder('repo');
  for (const [path, content] of Object.entries(relocated(files, STAND_IN, root))) {
    if (content === null) mkdirSync(join(root, path), { recursive: true });
    else
      writeFiles(root, {
        [path]: content.base64 ? Buffer.from(content.base64, 'base64') : content,
      });
  }
  execFileSync('git', ['unpack-objects', '-q'], { cwd: root, input: Buffer.from(pack, 'base64') });
  // An index caches its files' times and inodes, and would otherwise report each one as changed.
  for (const worktree of worktreesOf(root))
    gitIn(worktree)('update-index', '-q', '--unmerged', '--refresh');
  return root;
}

/** What a scenario acts on: a repository, and a command line with an environment of its own. */
export function stageAt(root, program = undefined) {
  const signals = scratchFolder('signals');
  const state = join(root, '.claude', 'run-state');
  const env = {
    PATH: process.env.PATH,
    HOME: scratchFolder('home'),
    SIGNALS: signals,
    STATE: state,
  };
  const start = (...args) => startPlanloom(args, { cwd: root, env, isolated: true, program });
  const folder = () =>
    join(
      state,
      readdirSync(state).find((name) => /^\w{26}$/.test(name)),
    );
  const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  return {
    root,
    git: gitIn(root),
    start,
    folder,
    /** Runs a command to its end, which must have this exit code. */
    async cli(exit, ...args) {
      const result = await start(...args).finished;
      assert.equal(result.code, exit, `${args.join(' ')}\n${result.stdout}\n${result.stderr}`);
      return result;
    },
    log: () => read(join(folder(), 'events.ndjson')),
    signal: (name) => writeFiles(signals, { [name]: '' }),
    hasSignal: (name) => existsSync(join(signals, name)),
    /** The ids of the tasks whose agents have taken a turn here, one for each turn. */
    turns: () => read(join(signals, 'turns')).split('\n').filter(Boolean).sort(),
  };
}

/** A kept run in a new folder, with what its release printed for `runs show --json`. */
export function restored(release, scenario) {
  const kept = JSON.parse(readFileSync(keptFile(release, scenario), 'utf8'));
  const root = unpack(kept);
  return { ...stageAt(root), shown: relocated(kept.shown, STAND_IN, root) };
}
