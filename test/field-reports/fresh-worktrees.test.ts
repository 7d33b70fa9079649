import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { assertExit, meet, project as cliProject, teamOf } from '../cli/support';
import { addSubmodule, linesIn, signWith } from '../engine/run/repositories/support';
import { assertSucceeded, engineProject, planOf, task, taskOf } from '../engine/run/support';

describe('field reports of fresh worktrees:', () => {
  it('with a lockfile and no setup, the proposal offers one', async () => {
    const { stdout, stderr } = await cliProject(planOf(task(1)), { 'yarn.lock': '' }).cli(
      'run',
      'plan.md',
    );
    assert.match(stdout + stderr, /Set planloom\.setup.*`yarn install --frozen-lockfile`/);
  });

  it('a missing .env fails as set-up, before any agent, and include mends it', async () => {
    const setup = 'cat .env';
    const project = engineProject(
      planOf(task(1, { sh: 'echo ran >> "$SIGNALS/ran"; touch 1.txt' })),
      {
        config: { planloom: { setup } },
        files: { '.gitignore': '.env\n' },
      },
    );
    project.write({ '.env': 'PORT=3000\n' });
    const { errorType, error } = taskOf(await project.run(), 1);
    assert.deepEqual([errorType, linesIn(project, 'ran')], ['setup_failed', []]);
    assert.match(error, /cat: \.env/);
    project.configure({ planloom: { setup, worktrees: { include: ['.env'] } } });
    assertSucceeded(await project.run());
  });

  it('submodules are not empty', async () => {
    const project = engineProject(planOf(task(1, { sh: 'cp lib/lib.txt 1.txt' })));
    addSubmodule(project, 'lib');
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), 'library');
  });

  it('a signing key that asks for its passphrase refuses the run', async () => {
    const project = cliProject(planOf(task(1)));
    signWith(project, 'a passphrase');
    const before = project.traces();
    const result = await project.cli('run', 'plan.md', '--yes');
    assertExit(result, 2);
    assert.match(result.stderr, /git cannot sign without a terminal/);
    assert.deepEqual(project.traces(), before);
  });

  it("eight tasks start and commit at once, while the user's git holds its locks", async () => {
    const ids = [1, 2, 3, 4, 5, 6, 7, 8];
    const sh = (id) => `${meet(...ids)}\necho ${id} > ${id}.txt; git add -A; git commit -qm ${id}`;
    const project = engineProject(
      planOf(...ids.map((id) => task(id, { needs: 'none', sh: sh(id) }))),
      {
        config: {
          concurrency: { maxParallelSubagents: 8 },
          planloom: { providerRateLimitConcurrency: 8 },
        },
      },
    );
    const locks = ['.git/config.lock', '.git/index.lock'];
    project.write(Object.fromEntries(locks.map((lock) => [lock, ''])));
    assertSucceeded(await project.run());
    assert.deepEqual(project.subjects(), ids.map(String));
    for (const lock of locks) assert.ok(existsSync(project.path(lock)), lock);
  });

  it('a long id makes no long path', async () => {
    const workstream = (id) => `id: ${id.repeat(300)}, scope: [${id}/], isolation: worktree`;
    const mode = teamOf(['a', 'b'].map(workstream));
    const sh = 'to=$(echo $PLANLOOM_TASK_ID | cut -c1); mkdir $to; pwd -P > $to/where';
    const planloom = { agent: 'mine', agents: { mine: { command: ['sh', '-c', sh] } } };
    const project = engineProject(planOf(mode), { config: { planloom } });
    assertSucceeded(await project.run());
    const where = project.show('a/where');
    assert.ok(where.length - project.root.length <= 90, where);
  });
});
