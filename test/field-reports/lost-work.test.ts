import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { propose } from '../../src/engine/run/operations/propose';
import { meet } from '../cli/support';
import {
  addHook,
  conflicting,
  firstThen,
  linesIn,
  withEnv,
} from '../engine/run/repositories/support';
import { assertSucceeded, engineProject, planOf, task, taskOf } from '../engine/run/support';
import { scratchFolder } from '../support/repo';

const leavesADraft = () =>
  engineProject(planOf(task(1, { sh: firstThen('echo draft > 1.txt; false', 'touch 1.txt') })));

describe('field reports of lost work:', () => {
  it('a worktree that has to be rebuilt has its uncommitted edits saved first', async () => {
    const sh = firstThen('echo edited > old.txt; false', 'cp old.txt 1.txt');
    const project = engineProject(planOf(task(1, { sh })), { files: { 'old.txt': 'old\n' } });
    rmSync(join(taskOf(await project.run(), 1).worktree, '.git'));
    const view = await project.resume({ retry: ['1'] });
    assertSucceeded(view);
    assert.equal(project.show('1.txt'), 'old');
    assert.equal(project.show('old.txt', view.savedWork[0].ref), 'edited');
  });

  it('cleaning up counts untracked files as work, even if git is set to hide them', async () => {
    const project = leavesADraft();
    project.git('config', 'status.showUntrackedFiles', 'no');
    const { worktree } = taskOf(await project.run(), 1);
    const { saved } = await project.discard();
    project.git('gc', '-q', '--prune=now');
    assert.ok(!existsSync(worktree));
    assert.equal(project.show('1.txt', saved[0].ref), 'draft');
  });

  it('worktrees outlive the temporary folder, a year of age and a later run', async () => {
    const [project, TMPDIR] = [leavesADraft(), scratchFolder()];
    const halted = await withEnv({ TMPDIR }, project.run);
    const { worktree } = taskOf(halted, 1);
    rmSync(TMPDIR, { recursive: true });
    const lastYear = new Date(Date.now() - 365 * 86_400_000);
    for (const path of [worktree, dirname(worktree), halted.folder]) {
      utimesSync(path, lastYear, lastYear);
    }
    assertSucceeded(await project.run());
    assert.equal(readFileSync(join(worktree, '1.txt'), 'utf8'), 'draft\n');
  });

  it('the proposal warns of a worktrees.root in the temporary folder', async () => {
    const TMPDIR = scratchFolder();
    const config = { planloom: { worktrees: { root: join(TMPDIR, 'trees') } } };
    const plan = engineProject(planOf(task(1)), { config }).path('plan.md');
    const { warnings } = await withEnv({ TMPDIR }, () => propose(plan));
    assert.match(warnings[0].message, /a restart may delete unlanded work/);
  });

  it("removing or reusing a worktree does not follow a link into the user's checkout", async () => {
    const plan = planOf(task(1), task(2), task(3), task(4, { sh: 'false' }));
    const project = engineProject(plan, {
      config: { planloom: { setup: 'ln -s "$STATE/../../node_modules" node_modules' } },
      files: { '.gitignore': 'node_modules\n' },
    });
    project.write({ 'node_modules/tool/index.js': 'installed' });
    const { worktree } = taskOf(await project.run(), 4);
    assert.ok(existsSync(join(worktree, 'node_modules/tool/index.js')));
    await project.discard();
    assert.ok(!existsSync(worktree));
    assert.equal(readFileSync(project.path('node_modules/tool/index.js'), 'utf8'), 'installed');
  });

  it('a landing that fails keeps the branch, and gc keeps its commits', async () => {
    const project = conflicting();
    const { state, branch, tipSha } = taskOf(await project.run(), 2);
    assert.deepEqual([state, project.git('rev-parse', branch)], ['conflict', tipSha]);
    await project.discard();
    assert.match(project.git('for-each-ref', '--contains', tipSha), /refs\/planloom\/saved/);
  });

  it('hooks that use the stash never run at once', async () => {
    const ids = [1, 2, 3];
    const write = (id) =>
      task(id, { needs: 'none', sh: `echo ${id} > ${id}.txt\n${meet(...ids)}` });
    const project = engineProject(planOf(...ids.map(write)), { files: { 'mine.txt': '' } });
    project.write({ 'mine.txt': 'stashed by the user' });
    project.git('stash');
    const stash = project.git('stash', 'list', '--format=%H');
    const mark = (word) => `echo ${word} >> "$SIGNALS/hook"`;
    const hook = [mark('in'), 'git stash -q', 'sleep 0.3', 'git stash pop -q --index', mark('out')];
    addHook(project, 'pre-commit', hook.join(' && '));
    assertSucceeded(await project.run());
    assert.equal(linesIn(project, 'hook').join(' '), 'in out in out in out');
    for (const id of ids) assert.equal(project.show(`${id}.txt`), String(id));
    assert.equal(project.git('stash', 'list', '--format=%H'), stash);
  });
});
