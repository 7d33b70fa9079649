import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

function ownScratchRoot() {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'planloom-test-')));
  process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  return root;
}

// Mocha gives a worker a second to exit, which is too short to clean up in. So workers use the
// folder of `npm test`. The processes that a test starts make their own.
export const scratchRoot = process.env.PLANLOOM_TEST_SCRATCH ?? ownScratchRoot();
delete process.env.PLANLOOM_TEST_SCRATCH;

/** An empty folder that is removed when the tests end. */
export const scratchFolder = (prefix = 'folder') => mkdtempSync(join(scratchRoot, `${prefix}-`));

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

/** A real repository on `main`, with `files` in its one commit. */
export function scratchRepo(files = { 'README.md': '# Scratch\n' }, root = scratchFolder('repo')) {
  mkdirSync(root, { recursive: true });
  const git = gitIn(root);
  git('init', '-q', '-b', 'main');
  git('config', 'user.name', 'Planloom tests');
  git('config', 'user.email', 'tests@planloom.invalid');
  git('config', 'commit.gpgSign', 'false');
  git('config', 'core.autocrlf', 'false');
  // A large commit would start one in the background.
  git('config', 'gc.auto', '0');
  const write = (more) => writeFiles(root, more);
  const commit = (more, message = 'Add files') => {
    write(more);
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', message);
    return git('rev-parse', 'HEAD');
  };
  commit(files, 'Start');
  return { root, git, write, commit, path: (...parts) => join(root, ...parts) };
}
