import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { changesBetween, commitsBetween } from '../../../src/engine/git/changes';
import { replay } from '../../../src/engine/git/replay';
import { openRepository } from '../../../src/engine/git/repository';
import { needsNoMerging, transplant } from '../../../src/engine/git/transplant';
import { scratchRepo } from '../../support/repo';

const POSIX = process.platform !== 'win32';

/** Two lines of work from one base. HEAD is left on the one that landed. */
async function fork(landed, task) {
  const repo = scratchRepo({ 'a.txt': 'a\n', 'lib/b.txt': 'b\n' });
  const base = repo.git('rev-parse', 'HEAD');
  repo.git('checkout', '-q', '-b', 'task');
  task(repo);
  repo.git('checkout', '-q', 'main');
  landed(repo);
  const repository = await openRepository(repo.root);
  const commits = await commitsBetween(repository.git, base, 'task');
  const apart = needsNoMerging(await changesBetween(repository.git, base, 'main'), commits);
  return { ...repo, repository, commits, apart, onto: repo.git('rev-parse', 'main') };
}

const adds = (files) => (repo) => repo.commit(files);

describe('transplanting commits', () => {
  it('gives what cherry-picks give, and writes no ref', async () => {
    const { git, repository, commits, apart, onto } = await fork(
      adds({ 'a.txt': 'landed\n' }),
      (repo) => {
        repo.commit({ 'lib/b.txt': 'one\n', 'é ü/漢 字.txt': '' }, 'Première\n\ndone\n:1 😀');
        repo.write({ 'lib/b.txt': 'two\n', ...(POSIX && { '"odd\\\nname': 'x' }) });
        if (POSIX) chmodSync(repo.path('lib/b.txt'), 0o755);
        repo.git('add', '-A');
        const author = ['--author=Ünï Agent <agent@planloom.invalid>', '--date=1600000000 +0530'];
        repo.git('commit', '-q', '--cleanup=verbatim', ...author, '-m', '# Kept  \n\n\n');
        repo.git('commit', '-q', '--allow-empty', '--allow-empty-message', '-m', '');
      },
    );
    assert.ok(apart);
    const refs = git('for-each-ref');
    const copies = await transplant(repository, onto, commits);
    assert.equal(git('for-each-ref'), refs);
    assert.deepEqual(git('rev-list', '--reverse', `${onto}..${copies.at(-1)}`).split('\n'), copies);

    await replay(
      repository.git,
      commits.map(({ sha }) => sha),
    );
    const history = (tip) =>
      git('log', '--date=raw', '--format=%T|%an|%ae|%ad|%cn|%ce|%B|', `${onto}..${tip}`);
    assert.equal(history(copies.at(-1)), history('HEAD'));
    git('fsck', '--strict');
  });

  const removes = (path, files) => (repo) => {
    rmSync(repo.path(path), { recursive: true });
    repo.commit(files);
  };
  for (const [what, landed, task] of [
    ['one file changed on both sides', adds({ 'a.txt': '1\n' }), adds({ 'a.txt': '2\n' })],
    ['a change that is there already', adds({ 'new.txt': '1\n' }), adds({ 'new.txt': '1\n' })],
    ['a file against a folder', adds({ x: '1\n' }), adds({ 'x/y/z': '2\n' })],
    ['a folder against a file', adds({ 'x/y/z': '1\n' }), adds({ x: '2\n' })],
    ['a file in a renamed folder', removes('lib', { 'src/b.txt': 'b\n' }), adds({ 'lib/c': '' })],
    ['a renamed folder', adds({ 'lib/c': '' }), removes('lib', { 'src/b.txt': 'b\n' })],
  ]) {
    it(`leaves ${what} to a cherry-pick`, async () => {
      assert.equal((await fork(landed, task)).apart, false);
    });
  }

  it('leaves signing to a cherry-pick', async () => {
    const { git, repository, commits, onto } = await fork(adds({ x: '' }), adds({ y: '' }));
    git('config', 'commit.gpgSign', 'true');
    assert.equal(await transplant(repository, onto, commits), null);
  });

  it('leaves a name that is not UTF-8 to a cherry-pick', async () => {
    const { repository, commits, onto } = await fork(adds({ x: '' }), ({ git, root }) => {
      const input = Buffer.from(`100644 blob ${git('rev-parse', ':a.txt')}\tcaf\xe9\n`, 'latin1');
      const entries = Buffer.concat([Buffer.from(`${git('ls-tree', 'HEAD')}\n`), input]);
      const tree = execFileSync('git', ['mktree'], { cwd: root, input: entries }).toString().trim();
      git('checkout', '-q', 'main');
      git('branch', '--force', 'task', git('commit-tree', '-p', 'HEAD', '-m', 'Add', tree));
    });
    assert.equal(await transplant(repository, onto, commits), null);
  });
});
