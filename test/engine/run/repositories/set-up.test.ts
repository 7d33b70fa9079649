import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { openRepository } from '../../../../src/engine/git/repository';
import { defaultConfig } from '../../../../src/engine/plan/config/parse-config';
import { propose } from '../../../../src/engine/run/operations/propose';
import { worktreesRoot } from '../../../../src/engine/run/storage/paths';
import { scratchFolder, scratchRepo, writeFiles } from '../../../support/repo';
import { assertSucceeded, engineProject, eventsOf, planOf, task, taskOf } from '../support';
import { firstThen, linesIn, withEnv } from './support';

const OWN_FILES = ['.gitignore', 'guardrail.config.yaml', 'plan.md'];
const landed = (project) => project.filesOn().filter((path) => !OWN_FILES.includes(path));
const chain = (length, sh) =>
  Array.from({ length }, (_, at) =>
    task(at + 1, { needs: at ? `Task ${at}` : undefined, sh: sh(at + 1) }),
  );

describe('setup', () => {
  it("runs in each worktree before its agent, with the task's variables", async () => {
    const project = engineProject(planOf(...chain(2, (id) => `cp made/by ${id}.txt`)), {
      config: { planloom: { setup: 'mkdir made && echo "$PLANLOOM_TASK_ID" > made/by' } },
      files: { '.gitignore': 'made/\n' },
    });
    assertSucceeded(await project.run());
    assert.deepEqual([project.show('1.txt'), project.show('2.txt')], ['1', '2']);
    assert.ok(!existsSync(project.path('made')));
  });

  it('is stopped by the timeout', async () => {
    const config = {
      concurrency: { perSubagentTimeoutMs: 1000 },
      planloom: { setup: 'sleep 600' },
    };
    const { errorType, error } = taskOf(await engineProject(planOf(task(1)), { config }).run(), 1);
    assert.equal(errorType, 'setup_failed');
    assert.match(error, /did not end in 1\.0 s: sleep 600/);
  });

  it('lands nothing of its own, even when the agent commits everything', async () => {
    const sh = 'echo 1 > 1.txt; echo agent >> shared.txt; git add -A; git commit -qm All';
    const setup = 'echo x > generated.txt; echo new >> lock.txt; echo setup > shared.txt';
    const project = engineProject(planOf(task(1, { sh })), {
      config: { planloom: { setup } },
      files: { 'lock.txt': 'old\n' },
    });
    assertSucceeded(await project.run());
    assert.deepEqual(landed(project), ['1.txt', 'lock.txt', 'shared.txt']);
    assert.deepEqual(
      [project.show('lock.txt'), project.show('shared.txt')],
      ['old', 'setup\nagent'],
    );
  });

  it('lands nothing of its own on a second attempt either', async () => {
    const sh = firstThen('echo bad > 1.txt', 'echo good > 1.txt');
    const planloom = { setup: 'echo x > generated.txt', verify: 'grep good 1.txt', retries: 1 };
    const project = engineProject(planOf(task(1, { sh })), { config: { planloom } });
    assertSucceeded(await project.run());
    assert.deepEqual(landed(project), ['1.txt']);
  });
});

describe('the offer of a setup', () => {
  const offerFor = async (files, config = {}) =>
    (await propose(engineProject(planOf(task(1)), { files, config }).path('plan.md')))
      .suggestedSetup;

  it('has one command for each ecosystem', async () => {
    const files = { 'pnpm-lock.yaml': '', 'package-lock.json': '', 'uv.lock': '', 'a/go.sum': '' };
    assert.equal(await offerFor(files), 'pnpm install --frozen-lockfile && uv sync --frozen');
  });

  it('looks one folder down', async () => {
    assert.equal(
      await offerFor({ 'api/go.sum': '', 'web app/package-lock.json': '' }),
      "cd api && go mod download && cd '../web app' && npm ci",
    );
  });

  it('is not made for a lockfile that worktrees would lack, or beside a setup', async () => {
    const files = { 'package-lock.json': '' };
    assert.equal(await offerFor({ ...files, '.gitignore': 'package-lock.json' }), null);
    assert.equal(await offerFor(files, { planloom: { setup: 'make' } }), null);
  });
});

describe('included files', () => {
  const LIST = 'find . ! -type d ! -name .git | LC_ALL=C sort > "$SIGNALS/files"; echo 1 > 1.txt';

  it('come from the config and from .worktreeinclude, however that was saved', async () => {
    const ignored = ['.env', 'app/.env', 'certs/a b.pem', 'certs/old.pem', 'local/é.json'];
    const project = engineProject(planOf(task(1, { sh: LIST })), {
      config: { planloom: { worktrees: { include: ['.env', 'draft.txt'] } } },
      files: {
        '.gitignore': '.env\n*.pem\nlocal/\nnode_modules/\n*.log\n',
        '.worktreeinclude': '\uFEFF*.pem \r\n\r\n# Not this one\r\n!old.pem\r\n./local/\r\n',
      },
    });
    const others = ['node_modules/package/.env', 'debug.log', 'draft.txt'];
    project.write(Object.fromEntries([...ignored, ...others].map((path) => [path, 'x'])));
    assertSucceeded(await project.run());
    const tracked = project.filesOn('main').map((path) => `./${path}`);
    assert.deepEqual(
      linesIn(project, 'files').filter((path) => !tracked.includes(path)),
      ['./.env', './app/.env', './certs/a b.pem', './local/é.json'],
    );
  });

  it('are copies, even of a link that leads out, while a link among them stays one', async () => {
    const sh = 'echo changed >> .env; test -L node_modules/.bin/tool; cat .env > 1.txt';
    const project = engineProject(planOf(task(1, { sh })), {
      config: { planloom: { worktrees: { include: ['.env', 'node_modules'] } } },
      files: { '.gitignore': '.env\nnode_modules\n' },
    });
    const vault = scratchFolder();
    writeFiles(vault, { env: 'original\n' });
    symlinkSync(join(vault, 'env'), project.path('.env'));
    project.write({ 'node_modules/tool/cli.js': '', 'node_modules/.bin/other': '' });
    symlinkSync('../tool/cli.js', project.path('node_modules/.bin/tool'));
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), 'original\nchanged');
    assert.equal(readFileSync(join(vault, 'env'), 'utf8'), 'original\n');
  });
});

describe('worktrees.root', () => {
  const rootOf = async (root) => {
    const config = { planloom: { worktrees: { root } } };
    const project = engineProject(planOf(task(1, { sh: 'pwd -P > 1.txt' })), { config });
    const view = await project.run();
    assertSucceeded(view);
    assert.equal(project.git('status', '--porcelain'), '');
    return { project, root: project.show('1.txt').replace(`/${view.run}/1`, '') };
  };

  it('starts at the repository, and leaves nothing behind', async () => {
    const { project, root } = await rootOf('../my worktrees');
    assert.equal(root, project.path('..', 'my worktrees'));
    assert.deepEqual(readdirSync(root), []);
  });

  it('is beside the checkout by default, or under ~ if that is in another repository', async () => {
    const [HOME, outer] = [scratchFolder('home'), scratchRepo()];
    const inner = scratchRepo(undefined, outer.path('.inner'));
    const defaultFor = async ({ root }) =>
      worktreesRoot(await openRepository(root), defaultConfig());
    assert.equal(await defaultFor(outer), outer.worktrees());
    assert.equal(
      await withEnv({ HOME }, () => defaultFor(inner)),
      join(HOME, 'planloom-worktrees', 'inner'),
    );
  });

  it('keeps git status clean inside the repository', async () => {
    const { project, root } = await rootOf('build/trees');
    assert.equal(root, project.path('build/trees'));
  });

  it('reads ~ as the home folder', async () => {
    const HOME = scratchFolder('home');
    assert.equal((await withEnv({ HOME }, () => rootOf('~/trees'))).root, join(HOME, 'trees'));
  });
});

describe('worktrees.keep', () => {
  it('survives in a reused worktree, and nothing else that is ignored does', async () => {
    const sh = (id) =>
      `ls -d *.d > ${id}.txt || true; mkdir -p kept.d gone.d; touch kept.d/f gone.d/f`;
    const project = engineProject(planOf(...chain(6, sh)), {
      config: {
        concurrency: { maxParallelSubagents: 1 },
        planloom: { worktrees: { keep: ['kept.d'] } },
      },
      files: { '.gitignore': '*.d\n' },
    });
    const view = await project.run();
    assertSucceeded(view);
    const seen = eventsOf(view, 'task.merged').map(({ task_id }) => project.show(`${task_id}.txt`));
    assert.deepEqual([...new Set(seen)], ['', 'kept.d']);
  });
});
