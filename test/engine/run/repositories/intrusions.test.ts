import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openRepository } from '../../../../src/engine/git/repository';
import { identify } from '../../../../src/engine/platform/process';
import { collectGarbage } from '../../../../src/engine/run/operations/gc';
import { listRuns, showRun } from '../../../../src/engine/run/operations/runs';
import { scratchFolder } from '../../../support/repo';
import { until } from '../../../support/until';
import { ask, byTurn, steerable } from '../conversation/support';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  engineProject,
  eventsOf,
  giveSignal,
  planOf,
  statesOf,
  task,
} from '../support';
import { addHook, firstThen } from './support';

const CHECKOUT = '"$STATE/../.."';
const doing = (sh, options = {}) =>
  engineProject(planOf(task(1, { sh: `echo 1 > 1.txt\n${sh}` })), options);
const savedAs = (view, name) => view.savedWork.find(({ ref }) => ref.includes(`/${name}-`)).ref;

describe('the feature branch does not move when, during verify, the user begins', () => {
  const BUSY = {
    'a checkout of it': [[], /is checked out in/, ['status']],
    'a rebase of it': [
      ['-c', 'sequence.editor=echo break >', 'rebase', '-i', 'HEAD'],
      /is being rebased in/,
      ['rebase', '--abort'],
    ],
    'a bisection of it': [
      ['bisect', 'start', 'HEAD', 'HEAD~3'],
      /is being bisected in/,
      ['bisect', 'reset'],
    ],
  } as const;
  for (const [what, [begin, message, end]] of Object.entries(BUSY)) {
    it(what, async () => {
      const verify = `${giveSignal('verifying')}; ${awaitSignal('go')}`;
      const project = doing('', { config: { planloom: { verify } } });
      for (const name of 'abc') project.commit({ [name]: '' });
      const handle = await project.start();
      await project.signalled('verifying');
      project.git('switch', '-q', 'feature/plan');
      if (begin.length > 0) project.git(...begin);
      project.signal('go');
      const view = await handle.finished;
      assert.match(view.halt.message, message);
      assert.equal(project.git('rev-parse', 'feature/plan'), project.git('rev-parse', 'main'));
      project.git(...end);
      project.git('switch', '-q', 'main');
      assertSucceeded(await project.resume());
    });
  }
});

describe("an agent's commit on the feature branch", () => {
  const WAYS = {
    'after a switch to it': 'git switch -q feature/plan; git add -A; git commit -qm Direct',
    'by moving it': 'git add -A; git commit -qm Direct; git branch -f feature/plan',
  };
  for (const [how, sh] of Object.entries(WAYS)) {
    it(`${how} does not get past verify`, async () => {
      const project = doing(sh, { config: { planloom: { verify: 'test ! -e 1.txt' } } });
      project.git('config', 'core.logAllRefUpdates', 'false');
      const view = await project.run();
      assert.deepEqual([statesOf(view), project.subjects()], [{ 1: 'failed' }, []]);
      assert.match(view.notes.join(), /committed straight on feature\/plan/);
    });
  }

  it('is taken off and saved when the agent fails', async () => {
    const project = doing(`${WAYS['after a switch to it']}; false`);
    const view = await project.run();
    assert.deepEqual(project.subjects(), []);
    assert.equal(project.show('1.txt', savedAs(view, 'direct')), '1');
  });

  it('holds up no other task, and lands with its own', async () => {
    const sh = `touch 1.txt; ${WAYS['after a switch to it']}; ${giveSignal('on')}\n${afterLanding(2)}`;
    const second = task(2, { needs: 'none', sh: `${awaitSignal('on')}; touch 2.txt` });
    const project = engineProject(planOf(task(1, { sh }), second));
    assertSucceeded(await project.run());
    assert.deepEqual(project.subjects(), ['Direct', 'Task 2: Write 2']);
  });
});

describe('the result names, and the run keeps, what an agent did to', () => {
  it('the checkout', async () => {
    const sh = `cd ${CHECKOUT}; echo agent | tee clean.txt draft.txt new.txt; rm gone.txt`;
    const project = doing(sh, { files: { 'clean.txt': '', 'draft.txt': '', 'other.txt': '' } });
    project.write({ 'draft.txt': 'my draft', 'gone.txt': 'my notes', 'other.txt': 'untouched' });
    const view = await project.run();
    assertSucceeded(view);
    assert.match(view.notes[0], /checkout changed.*: clean.txt, draft.txt, new.txt and gone.txt\./);
    const kept = ['draft.txt', 'gone.txt'].map((p) => project.show(p, savedAs(view, 'checkout')));
    assert.deepEqual(kept, ['my draft', 'my notes']);
    assert.equal(readFileSync(project.path('draft.txt'), 'utf8'), 'agent\n');
  });

  it('a branch or a tag', async () => {
    const project = doing('git branch -f mine main; git tag -d v1');
    project.git('tag', 'v1');
    project.git('switch', '-qc', 'mine');
    const mine = project.commit({ 'mine.txt': '' });
    project.git('switch', '-q', 'main');
    const view = await project.run();
    assertSucceeded(view);
    assert.match(view.notes.join(), /mine \(moved from \w+\) and v1 \(deleted at \w+\)/);
    assert.deepEqual(
      view.savedWork.map(({ ref }) => project.git('rev-parse', ref)),
      [mine],
    );
  });

  it('the stash', async () => {
    const sh = 'git stash -q; git stash pop -q; git stash -q';
    const project = doing(sh, { files: { 'mine.txt': '' } });
    project.write({ 'mine.txt': 'stashed' });
    project.git('stash', '-q');
    const view = await project.run();
    assertSucceeded(view);
    assert.match(view.notes.join(), /stash lost 1 change.*left work in your stash, from autopilot/);
    assert.equal(project.show('mine.txt', savedAs(view, 'stash')), 'stashed');
  });

  it('the config, and core.bare is turned off again', async () => {
    const project = doing('git config user.name Agent; git add -A; git commit -qm One');
    addHook(project, 'pre-commit', `cd "${scratchFolder()}" && git init -q`);
    const view = await project.run();
    assertSucceeded(view);
    assert.equal(project.git('config', 'core.bare'), 'false');
    assert.match(view.notes.join(), /core\.bare was turned on.*config changed.*: user\.name\./);
  });
});

describe('the result names what an agent did to', () => {
  it("the checkout's .env, the hooks and git's own rules", async () => {
    const sh = `cd ${CHECKOUT}; echo A=2 >> .env; echo '*.ts' | tee .git/hooks/pre-push >> .git/info/exclude`;
    const project = doing(sh, { files: { '.gitignore': '.env\n' } });
    project.write({ '.env': 'A=1\n' });
    const notes = (await project.run()).notes.join('\n');
    assert.match(notes, /checkout changed during the run: \.env\./);
    assert.match(notes, /: \.git\/info\/exclude and \.git\/hooks\/pre-push\./);
  });
});

describe('a task fails with the cause when its worktree', () => {
  for (const [how, [sh, message]] of Object.entries({
    'is deleted': ['rm -rf "$PWD"', /was deleted while/],
    'becomes a repository of its own': ['rm .git; git init -q', /\.git file .* or replaced/],
  } as const)) {
    it(how, async () => assert.match((await doing(sh).run()).tasks[0].error, message));
  }
});

describe("the user's own work during a run", () => {
  it('halts nothing, and what was there before gets no note', async () => {
    const project = doing(`${giveSignal('up')}\n${awaitSignal('go')}`);
    project.write({ 'draft.txt': 'before' });
    const handle = await project.start();
    await project.signalled('up');
    project.commit({ 'later.txt': 'during' });
    project.signal('go');
    const view = await handle.finished;
    assertSucceeded(view);
    assert.deepEqual([view.notes.length, view.savedWork], [1, []]);
    assert.match(view.notes[0], /main \(moved from/);
  });

  it('may be `git stash --all` just as verify ends', async () => {
    const verify = `${giveSignal('verifying')}; ${awaitSignal('go')}`;
    const project = doing('', { config: { planloom: { verify } } });
    const handle = await project.start();
    await project.signalled('verifying');
    project.git('stash', '-q', '--all');
    project.signal('go');
    assertSucceeded(await handle.finished);
  });

  it('may be `git clean -xdf`, which harms neither a live run nor a stopped one', async () => {
    const sh = `echo 1 > 1.txt; ${giveSignal('up')}\n${awaitSignal('go')}`;
    const project = engineProject(
      planOf(task(1, { sh }), task(2, { sh: firstThen('exit 1', 'touch 2.txt') })),
      { config: { planloom: { retries: 0 } } },
    );
    const handle = await project.start();
    await project.signalled('up');
    project.git('clean', '-xdfq');
    assert.ok(existsSync(join(handle.view().folder, 'logs/1_agent-1/supervisor.json')));
    await assert.rejects(project.start(), /holds the lock|is running/);
    project.signal('go');
    assert.equal((await handle.finished).status, 'halted');
    project.git('clean', '-Xdfq');
    project.git('stash', '-q', '--all');
    const view = await project.resume({ retry: ['2'] });
    assertSucceeded(view);
    assert.deepEqual([project.subjects().length, eventsOf(view, 'run.started').length], [2, 1]);
    assert.equal(project.git('status', '--porcelain'), '');
    assert.equal((await openRepository(view.report)).checkout, project.root);
  });

  for (const [flags, ignore] of [
    ['-ffdxq', ''],
    ['-fdxq', '!*/\n'],
  ]) {
    it(`may be \`git clean ${flags}\` that deletes a stopped run's folder`, async () => {
      const sh = byTurn(`echo half > 1.txt; ${ask('Which?')}`, 'echo rest >> 1.txt');
      const project = steerable(planOf(task(1, { sh })), { files: { '.gitignore': ignore } });
      const { run, folder } = await project.run();
      project.git('clean', flags);
      assert.ok(!existsSync(folder));
      assert.match((await collectGarbage(project.root)).kept.join(), /can still be resumed/);
      assert.equal(project.git('status', '--porcelain'), '');
      assertSucceeded(await project.steer({ kind: 'tell', task: '1', text: 'Go on' }));
      assert.equal(project.show('1.txt'), 'half\nrest');

      project.git('clean', flags);
      assert.equal((await showRun(project.root, run)).status, 'succeeded');
      if (ignore) await collectGarbage(project.root);
      else rmSync(folder, { recursive: true });
      assert.deepEqual(await listRuns(project.root), []);
      await collectGarbage(project.root);
      project.git('clean', flags);
      assert.deepEqual(await listRuns(project.root), []);
    });
  }

  it('may be `git clean -ffdx` during a turn, which stops the agent and keeps its work', async () => {
    const first = `echo half > 1.txt; echo $$ > "$SIGNALS/pid"; ${giveSignal('up')}\n${awaitSignal('go')}`;
    const project = steerable(planOf(task(1, { sh: byTurn(first, 'echo rest >> 1.txt') })));
    const handle = await project.start();
    await project.signalled('up');
    project.git('clean', '-ffdxq');
    const [pid] = project.mark('pid').split('\n');
    assert.deepEqual(statesOf(await handle.finished), { 1: 'failed' });
    await until('the agent to be stopped', () => !identify(Number(pid)));
    assertSucceeded(await project.steer({ kind: 'tell', task: '1', text: 'Go on' }));
    assert.equal(project.show('1.txt'), 'half\nrest');
  });

  it('may be `git add --all` where `.gitignore` brings back every folder', async () => {
    const project = engineProject(planOf(task(1)), { files: { '.gitignore': '!*/\n' } });
    assertSucceeded(await project.run());
    project.git('add', '--all');
    assert.equal(project.git('status', '--porcelain'), '');
  });
});
