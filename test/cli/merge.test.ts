import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import { gitIn, scratchFolder, writeFiles } from '../support/repo';
import { assertExit, planOf, project, task } from './support';

/** Once the test arms it, it says that it has begun, and waits. It fails beside a file called `bad`. */
const VERIFY = [
  'if [ -e "$SIGNALS/arm" ]; then echo $$ > "$SIGNALS/pid"; touch "$SIGNALS/verify"',
  'while [ -e "$SIGNALS/arm" ]; do sleep 0.05; done; fi',
  'ls > "$SIGNALS/seen"; if [ -e bad ]; then echo Found bad; exit 1; fi',
].join('; ');
const CONFIG = JSON.stringify({ planloom: { agent: 'shell', verify: VERIFY, killGraceMs: 500 } });
const EDITS = task(2, { files: ['Modify: `shared.txt`'], sh: 'echo run >> shared.txt' });

async function finished() {
  const files = { 'guardrail.config.yaml': CONFIG, 'shared.txt': 'start\n', 'mine.txt': 'old\n' };
  const repo = project(planOf(task(1), EDITS), { ...files, '.gitignore': '*.local\n' });
  const result = await repo.cli('run', 'plan.md', '--yes', '--json');
  assertExit(result, 0);
  const read = (path) => readFileSync(repo.path(path), 'utf8');
  return {
    ...repo,
    read,
    merge: (...args) => repo.cli('runs', 'merge', ...args),
    show: async () => (await repo.cli('runs', 'show', '--json')).json,
    sha: (name) => repo.git('rev-parse', name),
    arm: () => writeFiles(repo.signals, { arm: '' }),
    disarm: () => rmSync(join(repo.signals, 'arm')),
    /** The branches, and all that the checkout holds. */
    state: () => [
      repo.git('for-each-ref', 'refs/heads'),
      repo.git('status', '--porcelain=v2', '--branch'),
      repo.git('diff'),
    ],
  };
}

function assertMerged(repo, result) {
  assertExit(result, 0);
  assert.equal(repo.sha('main'), repo.sha('feature/plan'));
  assert.equal(repo.git('show', 'main:1.txt'), '1');
  assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
}

describe('planloom runs merge', () => {
  it('rebases on a base that has moved, verifies both, and leaves other work alone', async () => {
    const repo = await finished();
    const moved = repo.commit({ 'new.txt': 'new\n' }, 'Move on');
    const { stdout } = await repo.cli('runs', 'show');
    assert.match(stdout, /main has moved by 1 commit[^]*runs merge[^]*git switch[^]*runs pr/);
    repo.write({ 'mine.txt': 'staged\n' });
    repo.git('add', 'mine.txt');
    repo.write({ 'mine.txt': 'unstaged\n', 'notes.txt': 'untracked\n' });
    repo.git('config', 'merge.autoStash', 'true');
    repo.git('config', 'branch.main.mergeOptions', '--no-ff');

    assertMerged(repo, await repo.merge());
    assert.equal(repo.git('status', '--porcelain'), 'MM mine.txt\n?? notes.txt');
    assert.deepEqual(
      [repo.git('show', ':mine.txt'), repo.read('mine.txt')],
      ['staged', 'unstaged\n'],
    );
    assert.equal(repo.git('rev-list', '--merges', 'main'), '');
    assert.match(readFileSync(join(repo.signals, 'seen'), 'utf8'), /1\.txt[^]*new\.txt/);
    const commits = (await repo.show()).tasks.flatMap((each) => each.commits);
    assert.deepEqual(commits, repo.git('rev-list', '--reverse', `${moved}..main^`).split('\n'));
    assert.doesNotMatch((await repo.cli('runs', 'show')).stdout, /runs merge|Move on/);
    assert.equal((await repo.merge('--json')).json.outcome, 'nothing');
  });

  it('refuses to touch a changed, an untracked or an ignored file', async () => {
    const repo = await finished();
    for (const [path, ignored] of [['shared.txt'], ['1.txt'], ['1.txt', '1.txt\n']]) {
      repo.write({ [path]: 'mine\n', '.git/info/exclude': `/.claude/\n${ignored ?? ''}` });
      const before = repo.state();
      const refused = await repo.merge();
      assertExit(refused, 2);
      assert.ok(refused.stderr.includes(path), refused.stderr);
      assert.deepEqual([repo.state(), repo.read(path)], [before, 'mine\n']);
      rmSync(repo.path(path));
      repo.git('checkout', '.');
    }
    assertMerged(repo, await repo.merge());
  });

  it('changes nothing when verify fails on the two together', async () => {
    const repo = await finished();
    repo.commit({ bad: '' });
    const before = [repo.state(), repo.traces()];
    const failed = await repo.merge();
    assertExit(failed, 1);
    assert.match(failed.stdout, /Nothing was merged[^]*Found bad/);
    assert.deepEqual([repo.state(), repo.traces()], before);
  });

  for (const signal of ['SIGKILL', 'SIGINT'] as const) {
    it(`changes nothing at a ${signal} during verify, and works afterwards (POSIX)`, async function () {
      if (process.platform === 'win32') this.skip();
      const repo = await finished();
      repo.commit({ 'new.txt': '' });
      const before = repo.state();
      repo.arm();
      const merging = repo.start('runs', 'merge');
      await repo.started('verify');
      assertExit(await repo.merge(), 2);
      merging.child.kill(signal);
      await merging.finished;
      assert.deepEqual(repo.state(), before);
      assert.equal((await repo.show()).status, 'succeeded');
      assert.doesNotMatch((await repo.cli('doctor')).stdout, /holds the lock/);
      repo.disarm();
      assertMerged(repo, await repo.merge());
    });
  }

  it('has merged all or nothing when it is killed after any git command that writes (POSIX)', async function () {
    if (process.platform === 'win32') this.skip();
    const repo = await finished();
    const old = repo.commit({ 'new.txt': '' });
    const bin = scratchFolder('bin');
    const wrapper = [
      `#!/bin/sh\n${which.sync('git')} "$@"; code=$?`,
      'case " $* " in *" $KILL_AFTER "*) kill -9 $PPID;; esac; exit $code\n',
    ];
    writeFileSync(join(bin, 'git'), wrapper.join('\n'), { mode: 0o755 });
    const { env } = repo.options;
    const before = repo.state();
    const killedAfter = async (command) => {
      repo.options.env = { ...env, PATH: bin + delimiter + process.env.PATH, KILL_AFTER: command };
      assert.equal((await repo.merge()).signal, 'SIGKILL', command);
      repo.options.env = env;
    };
    for (const command of ['worktree add', 'checkout', 'rebase', 'worktree remove']) {
      await killedAfter(command);
      assert.deepEqual(repo.state(), before, command);
    }
    for (const command of ['--ff-only', 'update-ref']) {
      await killedAfter(command);
      assert.deepEqual([repo.git('status', '--porcelain'), repo.read('1.txt')], ['', '1\n']);
    }
    assertMerged(repo, await repo.merge());
    assert.equal(repo.git('rev-list', '--count', `${old}..main`), '3');
    assert.equal((await repo.show()).tipSha, repo.sha('main'));
  });

  it('finishes a checkout that git itself was killed in', async () => {
    const repo = await finished();
    repo.write({ '1.txt': '1\n', 'shared.txt': 'start\nrun\n' });
    assertMerged(repo, await repo.merge());
    assert.equal(repo.git('status', '--porcelain'), '');
  });

  it('starts over when the base moves during verify, and follows the checkout', async () => {
    const repo = await finished();
    repo.arm();
    const merging = repo.start('runs', 'merge');
    await repo.started('verify');
    repo.commit({ 'late.txt': '' });
    repo.git('switch', '-qc', 'other');
    repo.disarm();
    assertMerged(repo, await merging.finished);
    assert.match(readFileSync(join(repo.signals, 'seen'), 'utf8'), /late\.txt/);
    assert.deepEqual(
      [repo.git('status', '--porcelain'), existsSync(repo.path('1.txt'))],
      ['', false],
    );
  });

  it("takes along a checkout that is on the run's branch", async () => {
    const repo = await finished();
    repo.commit({ 'new.txt': 'new\n' });
    repo.git('switch', '-q', 'feature/plan');
    repo.write({ 'mine.txt': 'staged\n' });
    repo.git('add', 'mine.txt');
    assertMerged(repo, await repo.merge());
    assert.deepEqual(
      [repo.git('status', '--porcelain'), repo.read('new.txt')],
      ['M  mine.txt', 'new\n'],
    );
  });

  it('does not bring back a commit that the base has had amended', async () => {
    const repo = project(planOf(task(1)));
    repo.commit({ 'mistake.txt': '' });
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 0);
    repo.git('reset', '-q', '--hard', 'HEAD^');
    assertExit(await repo.cli('runs', 'merge'), 0);
    assert.deepEqual(repo.git('ls-files', '*.txt'), '1.txt');
  });

  it('merges again after a follow-up commit', async () => {
    const repo = await finished();
    repo.commit({ 'new.txt': '' });
    assertMerged(repo, await repo.merge());
    const first = repo.commit({ 'newer.txt': '' });
    const followed = await repo.cli('task', 'tell', '2', 'Once more');
    assertExit(followed, 0);
    assert.match(followed.stdout, /main has moved by 1 commit/);
    assertMerged(repo, await repo.merge());
    assert.equal(repo.read('shared.txt'), 'start\nrun\nrun\n');
    assert.equal(repo.git('rev-parse', 'main^'), first);
    assert.equal((await repo.show()).tasks[1].commits.at(-1), repo.sha('main'));
  });

  it('merges a paused run, and the rest of it later', async () => {
    const repo = project(planOf(...[1, 2, 3].map((id) => task(id, { needs: 'none' }))));
    assertExit(await repo.cli('run', 'plan.md', '--yes', '--only', '3'), 0);
    const moved = repo.commit({ 'new.txt': '' });
    assertExit(await repo.cli('runs', 'merge'), 0);
    assert.equal(
      repo
        .git('show', 'main:plan.md')
        .match(/(?<=- \[)./g)
        .join(''),
      '  x',
    );
    assert.deepEqual((await repo.cli('run', 'resume', '--json')).json.notes, []);
    assertExit(await repo.cli('runs', 'merge'), 0);
    assert.equal(repo.git('ls-files', '*.txt'), '1.txt\n2.txt\n3.txt\nnew.txt');
    assert.equal(repo.git('rev-list', '--count', `${moved}..main`), '5');
  });

  it('refuses a run that failed, and one with no base', async () => {
    const repo = project(
      planOf(task(1), task(2, { needs: 'Task 1', sh: 'cp "$SIGNALS/ok" 2.txt' })),
    );
    repo.git('switch', '-q', '--detach');
    assertExit(await repo.cli('run', 'plan.md', '--yes'), 1);
    assert.match((await repo.cli('runs', 'merge')).stderr, /halted before its end/);
    writeFiles(repo.signals, { ok: '' });
    assertExit(await repo.cli('run', 'resume', '--retry', '2'), 0);
    assert.match((await repo.cli('runs', 'merge')).stderr, /detached HEAD/);
  });

  describe('at a conflict with the base', () => {
    async function conflicted(prepare = () => {}) {
      const repo = await finished();
      prepare(repo);
      repo.commit({ 'shared.txt': 'start\nbase\n' }, 'Edit the shared file');
      const before = repo.state();
      const stopped = await repo.merge();
      assertExit(stopped, 1);
      assert.match(
        stopped.stdout,
        /conflicts with main in shared.txt[^]*git -C .* add[^]*runs merge/,
      );
      assert.deepEqual(repo.state(), before);
      const { worktree, report } = (await repo.show()).baseConflict;
      assert.match(readFileSync(report, 'utf8'), /Edit the shared file[^]*Task 2/);
      const resolve = (files = {}) => {
        writeFiles(worktree, { 'shared.txt': 'start\nbase\nrun\n', ...files });
        gitIn(worktree)('add', '--all');
      };
      return { ...repo, worktree, resolve };
    }

    it('goes on once it is resolved, however far the base has moved since', async () => {
      const repo = await conflicted();
      gitIn(repo.worktree)('add', '--all');
      assert.equal((await repo.merge('--json')).json.outcome, 'conflict');
      repo.resolve({ 'shared.txt': 'start\n' });
      assert.match((await repo.merge()).stdout, /neither side's edits/);
      repo.resolve();
      repo.commit({ 'new.txt': '' });
      assertMerged(repo, await repo.merge());
      assert.equal(repo.read('shared.txt'), 'start\nbase\nrun\n');
      assert.equal((await repo.show()).baseConflict, null);
    });

    it('keeps a resolution that fails verify, to be mended', async () => {
      const repo = await conflicted();
      repo.resolve({ bad: '' });
      assert.match((await repo.merge()).stdout, /resolution is kept[^]*Found bad/);
      rmSync(join(repo.worktree, 'bad'));
      assertMerged(repo, await repo.merge());
      assert.equal(repo.read('shared.txt'), 'start\nbase\nrun\n');
    });

    it('rewrites no commit that has been pushed, and starts again after an abort', async () => {
      const repo = await conflicted(({ git }) =>
        git('update-ref', 'refs/remotes/origin/it', 'feature/plan'),
      );
      gitIn(repo.worktree)('merge', '--abort');
      assert.equal((await repo.merge('--json')).json.outcome, 'conflict');
      repo.resolve();
      assertMerged(repo, await repo.merge());
      assert.equal(repo.sha('main^1'), repo.sha('origin/it'));
    });

    it('saves an unfinished resolution when the run is cleaned up', async () => {
      const repo = await conflicted();
      writeFiles(repo.worktree, { 'shared.txt': 'half done\n' });
      const [{ ref }] = (await repo.cli('runs', 'gc', '--json')).json.saved;
      assert.equal(repo.git('show', `${ref}:shared.txt`), 'half done');
      assert.equal(existsSync(repo.worktree), false);
    });
  });
});
