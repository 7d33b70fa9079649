import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { propose } from '../../../../src/engine/run/operations/propose';
import { teamOf } from '../../../cli/support';
import { scratchFolder, scratchRepo, writeFiles } from '../../../support/repo';
import { steerable } from '../conversation/support';
import {
  assertSucceeded,
  awaitSignal,
  engineProject,
  giveSignal,
  planOf,
  task,
  taskOf,
} from '../support';
import { firstThen, linesIn, withEnv, writeScript } from './support';

const IN_PROCESS = teamOf([
  'id: a, tasks: [1], scope: [web/, old.txt, f.txt, 1.txt], isolation: in-process',
  'id: b, tasks: [2], scope: [2.txt], isolation: in-process, blocked_by: [a]',
]);

describe('an edit lands though it is hidden by', () => {
  const edit = 'echo new > old.txt';
  const HIDINGS = {
    'assume-unchanged': `git update-index --assume-unchanged old.txt; ${edit}`,
    'skip-worktree': `git update-index --skip-worktree old.txt; ${edit}`,
    'core.ignoreStat': `git config core.ignoreStat true; git read-tree HEAD; git add old.txt; ${edit}`,
    'a sparse checkout': `git sparse-checkout set --no-cone /plan.md || git sparse-checkout set /plan.md; ${edit}`,
  };
  for (const [how, sh] of Object.entries(HIDINGS)) {
    it(how, async () => {
      const files = { 'old.txt': 'old\n', 'far/other.txt': 'other\n' };
      const project = engineProject(planOf(task(1, { sh: `${sh}; touch 1.txt` })), { files });
      assertSucceeded(await project.run());
      assert.deepEqual([project.show('old.txt'), project.show('far/other.txt')], ['new', 'other']);
    });
  }

  it('an index bit in the shared worktree', async () => {
    const plan = planOf(task(1, { sh: HIDINGS['assume-unchanged'] }), task(2), IN_PROCESS);
    const project = engineProject(plan, { files: { 'old.txt': 'old\n' } });
    assertSucceeded(await project.run());
    assert.equal(project.show('old.txt'), 'new');
  });

  it('core.fileMode or core.ignoreCase, on a disk that has no need of them', async function () {
    if (process.platform !== 'linux') this.skip();
    const sh = 'chmod +x tool; echo upper > TOOL; touch 1.txt';
    const project = engineProject(planOf(task(1, { sh })), { files: { tool: '' } });
    project.git('config', 'core.fileMode', 'false');
    project.git('config', 'core.ignoreCase', 'true');
    assertSucceeded(await project.run());
    assert.match(project.git('ls-tree', 'feature/plan', 'tool'), /^100755/);
    assert.equal(project.show('TOOL'), 'upper');
  });
});

describe('a declared file that git ignores', () => {
  const files = { '.gitignore': 'lib/\n.env\n*.log\n__pycache__/\n' };
  const declared = ['Create: `web/lib/api.ts`', 'Create: `web/.env`', 'Create: `web/page/`'];
  const sh = `mkdir -p web/lib web/page/__pycache__
    for file in lib/api.ts .env page/a.log page/__pycache__/a; do echo $file > web/$file; done`;

  for (const [where, more] of Object.entries({ own: [], shared: [task(2), IN_PROCESS] })) {
    it(`lands if it is source code, and is saved if not (${where} worktree)`, async () => {
      const project = engineProject(planOf(task(1, { files: declared, sh }), ...more), { files });
      const view = await project.run();
      assertSucceeded(view);
      const inWeb = (revision) => project.filesOn(revision).filter((p) => p.startsWith('web/'));
      assert.deepEqual(inWeb(view.branch), ['web/lib/api.ts']);
      const [{ ref }] = view.savedWork;
      assert.deepEqual(inWeb(ref), ['web/.env', 'web/lib/api.ts', 'web/page/a.log']);
      assert.match(view.notes.join('\n'), /wrote web\/\.env and web\/page\/a\.log, which git ign/);
    });
  }

  it('is warned of before the run, with the rule', async () => {
    const project = engineProject(planOf(task(1, { files: declared })), { files });
    const { warnings } = await propose(project.path('plan.md'));
    const [source, settings] = warnings.filter(({ message }) => /Git ignores/.test(message));
    assert.match(source.message, /web\/lib\/api\.ts, by lib\/ in \.gitignore:1\..* will land/);
    assert.match(settings.message, /web\/\.env, by \.env in \.gitignore:2\..* will be saved/);
  });

  it('is saved when its task fails', async () => {
    const plan = planOf(task(1, { files: declared, sh: `${sh}; false` }));
    const project = engineProject(plan, { files });
    await project.run();
    const { saved } = await project.discard();
    assert.equal(project.show('web/lib/api.ts', saved[0].ref), 'lib/api.ts');
  });

  it('is saved when it is an included file that the agent changed', async () => {
    const plan = planOf(task(1, { files: ['Modify: `.env`'], sh: 'echo B=2 | tee -a .env > 1' }));
    const config = { planloom: { worktrees: { include: ['.env'] } } };
    const project = engineProject(plan, { files, config });
    project.write({ '.env': 'A=1\n' });
    const view = await project.run();
    assert.equal(project.show('.env', view.savedWork[0].ref), 'A=1\nB=2');
    assert.ok(!project.filesOn().includes('.env'));
  });

  it('is saved when only a step names it', async () => {
    const text = task(1, { sh: 'touch 1.txt other.log; echo found > a.log' });
    const project = engineProject(planOf(text.replace('Do it', 'Write `a.log`')), { files });
    const [{ ref }] = (await project.run()).savedWork;
    assert.deepEqual(
      project.filesOn(ref).filter((path) => path.endsWith('.log')),
      ['a.log'],
    );
  });

  it('stays out when the task is to stop tracking it', async () => {
    const sh = 'git rm -q --cached made.js; echo made.js > .gitignore';
    const plan = planOf(task(1, { files: ['Modify: `made.js`'], sh }));
    const project = engineProject(plan, { files: { 'made.js': '' } });
    assertSucceeded(await project.run());
    assert.ok(!project.filesOn().includes('made.js'));
  });
});

describe('an ignored file that the plan does not name', () => {
  const files = {
    '.gitignore': 'lib/\nbuild/\nnode_modules/\n*.db\nconfig.js\n',
    'web/package.json': '{}',
    'web/src/built.ts': 'export {};',
  };
  const WRITTEN = {
    'web/app.js': ['./src/lib/util', './src/build', './lib/built', './config']
      .map((path) => `require('${path}');`)
      .join('\n'),
    'web/src/lib/util.js': "require('./deep');",
    'web/src/lib/deep.js': 'deep',
    'web/src/build/index.js': 'source',
    'web/src/lib/unused.js': 'unused',
    'web/lib/built.js': 'compiled',
    'web/config.js': 'ignored on purpose',
    'web/notes.db': 'data',
    'web/build/bundle.js': 'output',
    'web/node_modules/a/index.js': 'installed',
  };
  const paths = Object.keys(WRITTEN);

  for (const [where, more] of Object.entries({ own: [], shared: [task(2), IN_PROCESS] })) {
    it(`lands if the work uses it, and is saved unless a tool made it (${where} worktree)`, async () => {
      const first = task(1, { files: ['Create: `web/app.js`'], sh: 'cp -R "$SIGNALS/web" .' });
      const project = engineProject(planOf(first, ...more), { files });
      writeFiles(project.signals, WRITTEN);
      const view = await project.run();
      assertSucceeded(view);
      const on = (revision) => paths.filter((path) => project.filesOn(revision).includes(path));
      assert.deepEqual(on(view.branch), paths.slice(0, 4));
      assert.deepEqual(on(view.savedWork[0].ref), paths.slice(0, 8));
    });
  }

  it('lands when a later turn starts to use it, though setup ran again in between', async () => {
    const sh = firstThen(
      'mkdir lib; echo 1 > lib/util.js; touch 1.txt',
      `echo "require('./lib/util')" > app.js`,
    );
    const verify = 'test -e app.js || test ! -e 1.txt';
    const config = { planloom: { setup: 'true', verify, retries: 1 } };
    const project = engineProject(planOf(task(1, { sh })), { files, config });
    assertSucceeded(await project.run());
    assert.equal(project.show('lib/util.js'), '1');
  });
});

describe('work in a repository inside the checkout', () => {
  const withNested = (options) => {
    const project = engineProject(planOf(task(1, options)), {
      config: { planloom: { retries: 0 } },
    });
    scratchRepo({ 'main.js': 'old' }, project.path('api'));
    return project;
  };

  it('is refused with the reason if the plan declares it', async () => {
    const plan = withNested({ files: ['Modify: `api/main.js`'] }).path('plan.md');
    await assert.rejects(propose(plan), /Task 1 writes in api, which is a separate git repository/);
  });

  it('does not land in the parent if the plan does not', async () => {
    const project = withNested({ sh: 'mkdir api; touch 1.txt api/main.js' });
    assert.match(taskOf(await project.run(), 1).error, /wrote in api, which .* separate git/);
  });
});

describe("setup's ignored output does not land when the agent", () => {
  for (const [how, sh] of Object.entries({
    'rewrites .gitignore': 'echo "*.log" > .gitignore',
    'commits it by force': 'git add -f deps; git commit -qm Everything',
  })) {
    it(how, async () => {
      const project = engineProject(planOf(task(1, { sh: `touch 1.txt; ${sh}` })), {
        config: { planloom: { setup: 'mkdir -p deps/a && touch deps/a/index.js' } },
        files: { '.gitignore': 'deps/\n' },
      });
      const view = await project.run();
      assertSucceeded(view);
      assert.deepEqual(
        [project.filesOn().filter((p) => /^deps/.test(p)), view.savedWork],
        [[], []],
      );
    });
  }
});

describe('conflict markers do not land from', () => {
  const APPLY = 'git diff old~1 old | git apply --3way || true';
  for (const [how, [sh, message]] of Object.entries({
    'an unmerged index': [APPLY, /conflict unresolved in f\.txt/],
    'a conflict that was added as it stood': [`${APPLY}; git commit -qam All`, /unresolved in f/],
    'one that git has forgotten': [
      `${APPLY}; git commit -qam All; git checkout -qb x`,
      /in f\.txt/,
    ],
    'the shared worktree': [APPLY, /unresolved in f\.txt/],
    'a cherry-pick that stopped': ['git cherry-pick old || git add -A', /cherry-pick unfinished/],
  } as const)) {
    it(how, async () => {
      const team = how.includes('shared') ? [task(2), IN_PROCESS] : [];
      const project = engineProject(planOf(task(1, { sh }), ...team), {
        files: { 'f.txt': 'a\n' },
      });
      project.git('checkout', '-qb', 'old');
      project.commit({ 'f.txt': 'b\n' });
      project.git('checkout', '-q', 'main');
      project.commit({ 'f.txt': 'c\n' });
      assert.match(taskOf(await project.run(), 1).error ?? 'It landed.', message);
      assert.equal(project.show('f.txt'), 'c');
    });
  }
});

describe('conflict markers that are meant land', () => {
  it('in a new file, and in an old one once the task is accepted', async () => {
    const sh = (file) => `printf '<<<%s a\\n>>>%s b\\n' '<<<<' '>>>>' >> ${file}`;
    const writing = (id, file) => task(id, { files: [`Modify: \`${file}\``], sh: sh(file) });
    const plan = planOf(writing(1, 'new.txt'), writing(2, 'old.txt'));
    const project = steerable(plan, { files: { 'old.txt': '' } });
    assert.match(taskOf(await project.run(), 2).error, /in old\.txt.*accept the task/);
    assertSucceeded(await project.steer({ kind: 'accept', task: '2' }));
    assert.equal(project.show('old.txt'), project.show('new.txt'));
  });
});

describe("a landed task's worktree", () => {
  /** With `keep`, a task always waits for a used worktree. */
  const reusing = (first, second) =>
    engineProject(
      planOf(task(1, { sh: `touch 1.txt src/seen.log; ${first}` }), task(2, { sh: second })),
      {
        files: { 'src/a.txt': 'a\n', '.gitignore': '*.log\n' },
        config: { planloom: { worktrees: { keep: ['cache'] } } },
      },
    );

  const STATE = `{ git ls-files -v src; find src | sort; ls -l src/a.txt | cut -c1-3; git config my.flag; git bisect log; } > 2.txt 2>/dev/null || true`;
  for (const [what, sh] of Object.entries({
    'an index bit': 'git update-index --skip-worktree src/a.txt',
    'a config of its own':
      'git config extensions.worktreeConfig true; git config --worktree my.flag set',
    'a bisection': 'git bisect start',
    'a read-only file': 'chmod a-w src/a.txt',
    'a repository in a tracked folder': 'git init -q src',
  })) {
    it(`does not pass on ${what}`, async () => {
      const project = reusing(sh, STATE);
      assertSucceeded(await project.run());
      assert.equal(project.show('2.txt'), 'H src/a.txt\nsrc\nsrc/a.txt\n-rw');
    });
  }

  it('is not reused while a terminal stands in it', async () => {
    const project = reusing(
      `${giveSignal('up')}\n${awaitSignal('entered')}`,
      `${giveSignal('second')}\n${awaitSignal('typed')}\ntouch 2.txt`,
    );
    const handle = await project.start();
    await project.signalled('up');
    const cwd = join(taskOf(handle.view(), 1).worktree, 'src');
    const terminal = spawn('sh', { cwd, stdio: ['pipe', 'ignore', 'ignore'] });
    await once(terminal, 'spawn');
    project.signal('entered');
    await project.signalled('second');
    terminal.stdin.end('echo typed > typed.txt\n');
    await once(terminal, 'exit');
    project.signal('typed');
    assertSucceeded(await handle.finished);
    assert.ok(!project.filesOn().includes('src/typed.txt'));
  });

  for (const [way, pattern] of Object.entries({ out: '*/_??????', in: '*/2' })) {
    it(`is done without when it cannot be moved ${way}, as on Windows with a file open`, async () => {
      const refuse = `case "$*" in *'worktree move'${pattern}) echo x >> "$SIGNALS/refused"; echo 'Permission denied' >&2; exit 128;; esac`;
      const git = writeScript(
        scratchFolder(),
        'git',
        `${refuse}\nexec "${which.sync('git')}" "$@"`,
      );
      const project = reusing('', 'touch 2.txt');
      const view = await withEnv(
        { PATH: dirname(git) + delimiter + process.env.PATH },
        project.run,
      );
      assertSucceeded(view);
      assert.notDeepEqual(linesIn(project, 'refused'), []);
      assert.ok(!existsSync(project.worktrees(view.run)));
    });
  }
});
