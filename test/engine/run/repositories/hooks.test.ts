import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { teamOf } from '../../../cli/support';
import { gitIn, scratchFolder } from '../../../support/repo';
import { withEnoughTime } from '../../../support/until';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  engineProject,
  giveSignal,
  planOf,
  task,
  taskOf,
} from '../support';
import { addHook, firstThen, linesIn, signWith, writeScript } from './support';

const oneTask = (options = {}, config = {}) => engineProject(planOf(task(1, options)), { config });
const hasConfiguredHooks = () => /^hook\..*\.event$/m.test(gitIn('.')('help', '--config'));
const SHOUT = 'tr a-z A-Z < 1.txt > "$SIGNALS/loud"; cp "$SIGNALS/loud" 1.txt';

describe('a commit hook', () => {
  it('that fails, fails the task with its output and leaves the work in place', async () => {
    const project = oneTask();
    addHook(project, 'pre-commit', 'echo "1.txt: line too short"; exit 1');
    const { error, worktree } = taskOf(await project.run(), 1);
    assert.match(error, /could not be committed[^]*1\.txt: line too short/);
    assert.equal(readFileSync(join(worktree, '1.txt'), 'utf8'), '1\n');
  });

  it('that fails is answered by retries', async () => {
    const sh = firstThen('echo TODO > 1.txt', 'echo done > 1.txt');
    const project = oneTask({ sh }, { planloom: { retries: 1 } });
    addHook(project, 'pre-commit', '! git grep --cached TODO -- 1.txt');
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), 'done');
  });

  for (const [how, body] of Object.entries({
    'stages them': `${SHOUT}; git add 1.txt`,
    'then fails': `${SHOUT}; git diff --quiet`,
  })) {
    it(`that rewrites files and ${how} has its version land`, async () => {
      const project = oneTask({ sh: 'echo quiet > 1.txt' });
      addHook(project, 'pre-commit', body);
      assertSucceeded(await project.run());
      assert.equal(project.show('1.txt'), 'QUIET');
    });
  }

  it('that rewrites files without staging them has its version saved', async () => {
    const project = oneTask({ sh: 'echo quiet > 1.txt' });
    addHook(project, 'pre-commit', SHOUT);
    const view = await project.run();
    assertSucceeded(view);
    assert.equal(project.show('1.txt'), 'quiet');
    assert.equal(project.show('1.txt', view.savedWork[0].ref), 'QUIET');
  });

  it('that edits the message does so once, however often the commit is replayed', async () => {
    const project = engineProject(planOf(task(1), task(2, { needs: 'none' })));
    addHook(project, 'prepare-commit-msg', 'printf "\\nTicket: 7\\n" >> "$1"');
    addHook(project, 'post-checkout', 'exit 1');
    assertSucceeded(await project.run());
    assert.equal(project.git('log', 'feature/plan').match(/Ticket: 7/g).length, 2);
  });

  it('that asks a question gets no terminal, and one that hangs is stopped', async () => {
    const hook =
      '(read answer < /dev/tty) || echo "nobody there"; echo yes > "$SIGNALS/asked"; sleep 600';
    await withEnoughTime(2000, async (perSubagentTimeoutMs) => {
      const project = oneTask({}, { concurrency: { perSubagentTimeoutMs } });
      addHook(project, 'pre-commit', hook);
      const { error } = taskOf(await project.run(), 1);
      if (!linesIn(project, 'asked').length) return false;
      assert.match(
        error,
        RegExp(`did not end in ${perSubagentTimeoutMs / 1000} s[^]*nobody there`),
      );
      return true;
    });
  });

  it('that leaves a process running does not hold up the run', async () => {
    const project = oneTask();
    addHook(
      project,
      'post-commit',
      '(while [ -d "$SIGNALS" -a ! -e "$SIGNALS/end" ]; do sleep 0.1; done) &',
    );
    assertSucceeded(await project.run());
    project.signal('end');
  });

  for (const kind of ['a file', 'the config']) {
    it(`in ${kind}, whose tests make a repository of their own, leaves the user's alone`, async function () {
      if (kind === 'the config' && !hasConfiguredHooks()) return this.skip();
      const project = oneTask();
      const tests = `echo ran >> "$SIGNALS/hooked"; cd "${scratchFolder()}" && git init -q && touch x && git add x`;
      if (kind === 'a file') addHook(project, 'pre-commit', tests);
      else {
        project.git('config', 'hook.tests.command', tests);
        project.git('config', 'hook.tests.event', 'pre-commit');
        project.git('config', 'hook.never.command', 'echo no >> "$SIGNALS/hooked"; false');
        project.git('config', 'hook.never.event', 'post-checkout');
      }
      const config = project.git('config', '--local', '--list');
      const view = await project.run();
      assertSucceeded(view);
      assert.deepEqual([linesIn(project, 'hooked'), view.notes], [['ran'], []]);
      assert.equal(project.git('config', '--local', '--list'), config);
      assert.ok(!project.filesOn().includes('x'));
    });
  }

  for (const kind of ['tracked', 'absolute']) {
    it(`runs from a core.hooksPath that is ${kind}`, async () => {
      const project = oneTask();
      const folder = kind === 'tracked' ? project.root : scratchFolder();
      writeScript(folder, 'hooks/pre-commit', 'basename "$PWD" >> "$SIGNALS/hooked"');
      project.commit({});
      project.git('config', 'core.hooksPath', kind === 'tracked' ? 'hooks' : join(folder, 'hooks'));
      assertSucceeded(await project.run());
      assert.deepEqual(linesIn(project, 'hooked'), ['1']);
    });
  }
});

describe('the hooks of in-process workstreams', () => {
  it("fix or refuse each task's own files, away from the other agents", async () => {
    const plan = planOf(
      task(1, { sh: `echo quiet > 1.txt; ${awaitSignal('written')}` }),
      task(2, {
        sh: `echo TODO > 2.txt; ${giveSignal('written')}\n${afterLanding(1)}\ncp 1.txt "$SIGNALS/seen"`,
      }),
      teamOf([1, 2].map((id) => `id: w${id}, scope: [${id}.txt], isolation: in-process`)),
    );
    const setup = 'mkdir -p node_modules; touch node_modules/lint';
    const project = engineProject(plan, {
      config: { planloom: { setup, retries: 0 } },
      files: { '.gitignore': 'node_modules\n' },
    });
    addHook(
      project,
      'pre-commit',
      `test -e node_modules/lint && ! grep -s TODO 2.txt || exit 1\n${SHOUT}; git add 1.txt`,
    );
    const view = await project.run();
    assert.deepEqual([project.show('1.txt'), linesIn(project, 'seen')], ['QUIET', ['QUIET']]);
    assert.match(taskOf(view, 2).error, /could not be committed[^]*TODO/);
    assert.deepEqual(view.savedWork, []);
  });
});

describe('an installer that points hooks at its worktree', () => {
  it("is undone, whether setup or an agent ran it, and the user's hooks still run", async () => {
    const install = [
      'hooks=$(git rev-parse --git-common-dir)/hooks',
      'printf \'#!/bin/sh\\nexec "%s/lint"\\n\' "$PWD" > "$hooks/pre-commit"',
      'ln -sf "$PWD/lint" "$hooks/pre-push"',
      'git config filter.strip.clean "$PWD/strip"; git config merge.mine.driver "$PWD/merge"',
    ].join('\n');
    const project = oneTask({ sh: `touch 1.txt\n${install}` }, { planloom: { setup: install } });
    const hook = addHook(project, 'pre-commit', 'echo mine >> "$SIGNALS/hooked"');
    project.git('config', 'merge.mine.driver', 'true');
    const state = () => [
      readFileSync(hook, 'utf8'),
      readdirSync(project.path('.git/hooks')),
      project.git('config', '--local', '--list'),
    ];
    const before = state();
    assertSucceeded(await project.run());
    assert.deepEqual(state(), before);
    project.git('commit', '-q', '--allow-empty', '-m', 'Mine');
    assert.deepEqual(linesIn(project, 'hooked'), ['mine', 'mine']);
  });
});

describe("the message of the engine's commit", () => {
  const CONVENTIONAL = 'grep -Eq "^(feat|chore): " "$1" || { echo "no type"; exit 1; }';
  const STEP = '- [ ] Commit with `git commit -m "feat: from the plan"`\n';
  const report = (message) =>
    `touch 1.txt; echo '{"task_status":"done","commit_message":"${message}"}'`;
  const template = { commitMessage: 'feat: {name} ({id})' };
  const CASES = {
    "the agent's": [report('feat: from the agent'), STEP, template, 'feat: from the agent'],
    "the plan's, if the hook refuses that": [report('Oops'), STEP, template, 'feat: from the plan'],
    "the config's": ['touch 1.txt', '', template, 'feat: Write 1 (1)'],
    'a conventional one, if there is no other': ['touch 1.txt', '', {}, 'chore: write 1'],
  } as const;
  for (const [whose, [sh, step, planloom, subject]] of Object.entries(CASES)) {
    it(`is ${whose}`, async () => {
      const project = engineProject(planOf(task(1, { sh }), step), { config: { planloom } });
      addHook(project, 'commit-msg', CONVENTIONAL);
      assertSucceeded(await project.run());
      assert.deepEqual(project.subjects(), [subject]);
    });
  }

  it('fails the task with the cure if the hook takes none', async () => {
    const project = oneTask();
    addHook(project, 'commit-msg', 'echo "needs a ticket"; exit 1');
    assert.match(taskOf(await project.run(), 1).error, /planloom\.commitMessage[^]*needs a ticket/);
  });
});

describe('with commit.gpgSign', () => {
  const assertAllSigned = (project, count) => {
    const commits = project.git('rev-list', 'main..feature/plan').split('\n');
    const signed = commits.filter((sha) => /^gpgsig /m.test(project.git('cat-file', '-p', sha)));
    assert.deepEqual([commits.length, signed.length], [count, count]);
  };

  it('every commit on the branch is signed', async () => {
    const project = engineProject(planOf(task(1), task(2, { needs: 'none' })));
    signWith(project);
    assertSucceeded(await project.run());
    assertAllSigned(project, 3);
  });

  it('so is one that an agent made unsigned', async () => {
    const project = oneTask({ sh: 'touch 1.txt; git add -A; git commit -qm One --no-gpg-sign' });
    signWith(project);
    assertSucceeded(await project.run());
    assertAllSigned(project, 2);
  });

  it('a key that is lost during the run fails the task, and nothing lands unsigned', async () => {
    const project = oneTask({ sh: 'touch 1.txt; rm "$(git config user.signingKey)"' });
    signWith(project);
    assert.match(taskOf(await project.run(), 1).error, /could not be committed/);
    assert.deepEqual(project.subjects(), []);
  });
});
