import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/repo';
import { until } from '../support/until';
import { assertExit, meet, planOf, project, task } from './support';

const NAMES = ['a', 'b', 'c', 'd'];
/** As lint-staged does, it keeps a backup in the stash. It fails if another hook is at work. */
const HOOK = `#!/bin/sh
set -e
mkdir "$SIGNALS/hook"
backup=$(git stash create)
git stash store "$backup"
sleep 0.1
[ "$(git rev-parse stash)" = "$backup" ]
git stash drop -q
echo >> "$SIGNALS/hooks"
rmdir "$SIGNALS/hook"
`;

const waiting = (name, id) =>
  task(id, {
    needs: 'none',
    files: [`Create: \`${name}${id}.txt\``],
    sh: `echo $PLANLOOM_SLOT > ${name}${id}.txt; touch "$SIGNALS/at-${name}${id}"\n${meet('go')}`,
  });

describe('runs alongside', () => {
  it('four at once all land, with commit hooks and slots of their own, and then all merge', async () => {
    // Two of the plans have the same name.
    const files = ['a/plan.md', 'b/plan.md', 'c/tasks.md', 'd.md'];
    const plans = NAMES.map((name, at) => [files[at], planOf(waiting(name, 1), waiting(name, 2))]);
    const repo = project('', Object.fromEntries(plans));
    writeFileSync(repo.path('.git/hooks/pre-commit'), HOOK, { mode: 0o755 });
    const ended = [];
    const runs = files.map(async (file) =>
      ended.push(await repo.cli('run', file, '--yes', '--alongside', '--json')),
    );
    try {
      const atWork = () => readdirSync(repo.signals).filter((name) => name.startsWith('at-'));
      await until('eight agents', () => atWork().length === 8 || ended.length > 0);
      const statuses = (await repo.cli('runs', 'list', '--json')).json.map(({ status }) => status);
      assert.deepEqual(statuses, Array(4).fill('running'));
      const refused = await repo.cli('run', 'd.md', '--yes');
      assertExit(refused, 2);
      assert.match(refused.stderr, /holds the lock[^]*--alongside/);
    } finally {
      writeFiles(repo.signals, { go: '' });
      await Promise.all(runs);
    }
    for (const result of ended) assertExit(result, 0);
    const branches = ended.map(({ json }) => json.branch).sort();
    assert.deepEqual(branches, ['feature/c', 'feature/d', 'feature/plan', 'feature/plan-2']);
    assert.equal(readFileSync(join(repo.signals, 'hooks'), 'utf8').length, 8);

    const merges = await Promise.all(ended.map(({ json }) => repo.cli('runs', 'merge', json.run)));
    for (const result of merges) assertExit(result, 0);
    const slots = NAMES.flatMap((name) =>
      [1, 2].map((id) => repo.git('show', `main:${name}${id}.txt`)),
    );
    assert.equal(new Set(slots).size, 8);
    assert.deepEqual([repo.git('status', '--porcelain'), repo.git('stash', 'list')], ['', '']);
    assert.deepEqual(
      readdirSync(repo.path('.claude/run-state')).filter((n) => /lock/.test(n)),
      [],
    );
  });

  it('one that crashed is resumed, or cancelled, while the other goes on', async () => {
    const repo = project(planOf(waiting('a', 1)), { 'b.md': planOf(waiting('b', 1)) });
    const first = repo.start('run', 'plan.md', '--yes');
    await repo.started('at-a1');
    const second = repo.start('run', 'b.md', '--yes', '--alongside');
    await repo.started('at-b1');
    first.child.kill('SIGKILL');
    await first.finished;
    const [live, dead] = (await repo.cli('runs', 'list', '--json')).json;
    assert.deepEqual([live.status, dead.halt.reason], ['running', 'crashed']);
    assertExit(await repo.cli('runs', 'cancel', dead.run), 0);
    const resumed = repo.start('run', 'resume', dead.run, '--confirm-interrupted-tasks', '1');
    await until(
      'the resume',
      () => /under way/.test(resumed.output.stderr) || resumed.child.exitCode,
    );
    writeFiles(repo.signals, { go: '' });
    assertExit(await resumed.finished, 0);
    assertExit(await second.finished, 0);
  });
});

describe('planloom run --branch', () => {
  it('names the result, and refuses a name that is taken or that git would not take', async () => {
    const repo = project(planOf(task(1)));
    repo.git('branch', 'feature');
    repo.git('update-ref', 'refs/remotes/origin/theirs', 'main');
    const before = repo.traces();
    for (const name of ['Main', 'main/x', 'theirs', 'a b', '', '-f', 'HEAD', 'autopilot/x']) {
      const refused = await repo.cli('run', 'plan.md', '--yes', `--branch=${name}`);
      assertExit(refused, 2);
      assert.match(refused.stderr, /another name|as a branch's name/);
    }
    assert.deepEqual(repo.traces(), before);
    assertExit(await repo.cli('run', 'plan.md', '--yes', '--branch', 'fix/Login'), 0);
    assert.equal(repo.git('show', 'fix/Login:1.txt'), '1');
  });
});
