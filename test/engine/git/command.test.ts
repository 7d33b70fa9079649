import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Git, GitError } from '../../../src/engine/git/git';
import { openRepository } from '../../../src/engine/git/repository';
import { linkedWorktrees, removeWorktree } from '../../../src/engine/git/worktrees';
import { scratchFolder } from '../../support/repo';

function repository() {
  const root = scratchFolder();
  const git = (...args) => execFileSync('git', ['-C', root, ...args], { stdio: 'pipe' });
  git('init', '-q');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  git('commit', '-q', '--allow-empty', '-m', 'First');
  const hook = (script) => {
    mkdirSync(join(root, '.git/hooks'), { recursive: true });
    writeFileSync(join(root, '.git/hooks/pre-commit'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  };
  return { root, git, hook };
}

const COMMIT = ['commit', '--allow-empty', '-m', 'Second'];

for (const porcelain of [false, true]) {
  describe(`git through ${porcelain ? 'simple-git' : 'execa'}`, () => {
    it('fails by the exit code, even when git prints nothing', async () => {
      const git = new Git(repository().root, { porcelain });
      await assert.rejects(git.run(['rev-parse', '--quiet', '--verify', 'absent']), GitError);
      await assert.rejects(git.run(['log', 'absent']), { message: /^git log failed:\nfatal: / });
    });

    it("passes on the user's git variables", async () => {
      const env = {
        GIT_SSH_COMMAND: 'ssh -v',
        GIT_ASKPASS: 'true',
        PAGER: 'cat',
        GIT_CONFIG_PARAMETERS: "'alias.one'='status'",
        GIT_CONFIG_COUNT: '1',
        GIT_CONFIG_KEY_0: 'credential.https://example.com.helper',
        GIT_CONFIG_VALUE_0: 'cache',
      };
      const git = new Git(repository().root, { porcelain, env });
      assert.equal(await git.run(['config', '--get', 'alias.one']), 'status');
      assert.equal(await git.run(['config', '--get', env.GIT_CONFIG_KEY_0]), 'cache');
    });

    it('runs hooks only when asked, and does not wait for what they leave running', async () => {
      const { root, hook } = repository();
      hook(`echo refused; (while [ -d "${root}/.git" ]; do sleep 0.2; done) & exit 1`);
      const git = new Git(root, { porcelain });
      await git.run(COMMIT);
      await assert.rejects(git.run(COMMIT, { hooks: true }), { message: /refused/ });
      renameSync(join(root, '.git'), join(root, 'done'));
    });

    it('gives up on a hook that hangs', async () => {
      const { root, hook } = repository();
      hook(`while [ -d "${root}/.git" ]; do sleep 0.2; done`);
      const git = new Git(root, { porcelain, hooks: true, timeoutMs: 300 });
      await assert.rejects(git.run(COMMIT), { message: /did not end in 0.3 s/ });
      renameSync(join(root, '.git'), join(root, 'done'));
    });
  });
}

describe('removing a worktree', () => {
  it("follows no link, and keeps the record of the user's absent worktree", async () => {
    const { root, git } = repository();
    const outside = scratchFolder();
    const [ours, theirs, unmounted] = ['ours', 'theirs', 'away'].map((name) => join(outside, name));
    git('worktree', 'add', '--detach', '--lock', ours);
    git('worktree', 'add', '--detach', theirs);
    renameSync(theirs, unmounted);
    symlinkSync(unmounted, join(ours, 'link'));
    const opened = await openRepository(root);
    await removeWorktree(opened, ours);
    assert.ok(!existsSync(ours) && existsSync(join(unmounted, '.git')));
    assert.deepEqual(
      linkedWorktrees(opened).map(({ folder }) => folder),
      [theirs],
    );
  });
});
