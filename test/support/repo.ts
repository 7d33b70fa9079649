import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { twinOnDisk } from './environment';

function ownScratchRoot() {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'planloom-test-')));
  process.on('exit', () => {
    for (const folder of [root, twinOnDisk(root)])
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  return root;
}

// Mocha gives a worker a second to exit, which is too short to clean up in. So workers use the
// folder of `npm test`. The processes that a test starts make their own.
export const scratchRoot = process.env.PLANLOOM_TEST_SCRATCH ?? ownScratchRoot();
delete process.env.PLANLOOM_TEST_SCRATCH;

/** An empty folder that is removed when the tests end. */
export function scratchFolder(prefix = 'folder') {
  const root = process.env.PLANLOOM_TEST_ON_DISK ? twinOnDisk(scratchRoot) : scratchRoot;
  if (root !== scratchRoot) mkdirSync(root, { recursive: true, mode: 0o700 });
  return mkdtempSync(join(root, `${prefix}-`));
}

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trimEnd();

/** Written in one go, since `git config` takes a process for each key. */
const CONFIG = `[user]
\tname = Planloom tests
\temail = tests@planloom.invalid
[commit]
\tgpgSign = false
[core]
\tautocrlf = false
[gc]
\t# A large commit would start one in the background.
\tauto = 0
`;

/** A real repository on `main`, with `files` in its one commit. */
export function scratchRepo(files = { 'README.md': '# Scratch\n' }, root = scratchFolder('repo')) {
  mkdirSync(root, { recursive: true });
  const git = gitIn(root);
  git('init', '-q', '-b', 'main');
  appendFileSync(join(root, '.git', 'config'), CONFIG);
  const write = (more) => writeFiles(root, more);
  const commitAll = (more, message) => {
    write(more);
    git('add', '-A');
    // Git would start a second process, only to learn that there is no maintenance to do.
    git('-c', 'maintenance.auto=false', 'commit', '-q', '--allow-empty', '-m', message);
  };
  const commit = (more, message = 'Add files') => {
    commitAll(more, message);
    return git('rev-parse', 'HEAD');
  };
  commitAll(files, 'Start');
  /** A path in the default folder for worktrees, which is removed with the other scratch folders. */
  const worktrees = (...parts) => join(root, '..', 'planloom-worktrees', basename(root), ...parts);
  return { root, git, write, commit, worktrees, path: (...parts) => join(root, ...parts) };
}
