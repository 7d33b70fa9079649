import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import which from 'which';
import { Git } from '../../../../src/engine/git/git';
import { scratchFolder, scratchRepo } from '../../../support/repo';
import { afterLanding, assertSucceeded, engineProject } from '../support';
import { planOf, statesOf, task } from '../support';
import { conflicting, withEnv, writeScript } from './support';

/** Task 2 lands first, so the run commits, replays, reorders and ticks. */
const PLAN = planOf(
  task(1, {
    files: ['Modify: `a/old.txt`', 'Create: `b/néw file.txt`'],
    sh: `${afterLanding(2)}\nmkdir -p b\necho new > "b/néw file.txt"\necho more >> a/old.txt`,
  }),
  task(2, { needs: 'none', sh: 'echo 2 > 2.txt; git add 2.txt; git commit -qm "Twö"' }),
);

const SETTINGS = {
  'core.autocrlf': { 'core.autocrlf': 'true' },
  'settings that change what git prints': {
    'color.ui': 'always',
    'color.diff': 'always',
    'status.showUntrackedFiles': 'no',
    'status.short': 'true',
    'status.showStash': 'true',
    'diff.noprefix': 'true',
    'diff.renames': 'copies',
    'diff.external': 'false',
    'diff.ignoreSubmodules': 'all',
    'log.decorate': 'full',
    'log.showSignature': 'true',
    'log.abbrevCommit': 'true',
    'log.date': 'relative',
    'format.pretty': 'oneline',
    'core.abbrev': '5',
    'core.pager': 'false',
    'i18n.logOutputEncoding': 'latin1',
  },
  'settings that change what git does': {
    'core.editor': 'false',
    'commit.verbose': 'true',
    'commit.cleanup': 'scissors',
    'core.commentChar': 'T',
    'branch.autoSetupMerge': 'always',
    'merge.ff': 'only',
    'merge.autoStash': 'true',
    'core.splitIndex': 'true',
    'feature.manyFiles': 'true',
    'core.logAllRefUpdates': 'false',
    'gc.auto': '1',
    'gc.autoPackLimit': '1',
    'gc.autoDetach': 'false',
    'gc.worktreePruneExpire': 'now',
  },
};

async function assertRuns(project) {
  const gitConfig = readFileSync(project.path('.git/config'), 'utf8');
  const view = await project.run();
  assertSucceeded(view);
  assert.deepEqual([view.notes, view.savedWork], [[], []]);
  assert.equal(readFileSync(project.path('.git/config'), 'utf8'), gitConfig);
  const subjects = ['--encoding=utf8', '--format=%s', 'main..feature/plan'];
  const [tick, ...work] = project.git('log', ...subjects).split('\n');
  assert.match(tick, /^Tick /);
  // With `verify`, the tasks stay in the order in which they landed.
  if (view.spec.config.planloom.verify) work.sort().reverse();
  assert.deepEqual(work, ['Twö', 'Task 1: Write 1']);
  assert.deepEqual(
    [project.show('a/old.txt'), project.show('b/néw file.txt')],
    ['old\nmore', 'new'],
  );
  assert.equal(project.show('c/far.txt'), 'far');
}

const plainProject = (config = {}) =>
  engineProject(PLAN, { config, files: { 'a/old.txt': 'old\n', 'c/far.txt': 'far\n' } });

const GERMAN = { LC_ALL: 'C.UTF-8', LANGUAGE: 'de' };

describe("a run, under the user's git config, copes with", () => {
  for (const [name, settings] of Object.entries(SETTINGS)) {
    it(name, async () => {
      const project = plainProject();
      for (const setting of Object.entries(settings)) project.git('config', ...setting);
      rmSync(project.path('plan.md'));
      project.git('checkout', '--', 'plan.md');
      await assertRuns(project);
    });
  }

  it('a sparse checkout: agents and verify get every file, and the checkout stays sparse', async () => {
    const project = plainProject({ planloom: { verify: 'test -e c/far.txt' } });
    project.git('sparse-checkout', 'set', '--cone', '--sparse-index', 'a');
    await assertRuns(project);
    assert.ok(!existsSync(project.path('c')));
  });

  it('git in another language', () => withEnv(GERMAN, () => assertRuns(plainProject())));

  it('a busy lock, which git reports in another language', async () => {
    const { root, path, write } = scratchRepo();
    write({ '.git/refs/heads/busy.lock': '' });
    // The lock goes once git has given up on it for the first time.
    const wrapper = `"${which.sync('git')}" "$@" || { rm "$2/.git/refs/heads/busy.lock"; exit 1; }`;
    const PATH =
      dirname(writeScript(scratchFolder(), 'git', wrapper)) + delimiter + process.env.PATH;
    await withEnv({ ...GERMAN, PATH }, () => new Git(root).run(['branch', 'busy']));
    assert.ok(existsSync(path('.git/refs/heads/busy')));
  });

  it('rerere, which resolves no conflict for it', async () => {
    const project = conflicting();
    const { git, commit } = project;
    git('config', 'rerere.enabled', 'true');
    git('config', 'rerere.autoUpdate', 'true');
    for (const id of [1, 2]) {
      git('checkout', '-q', '-b', `earlier-${id}`, 'main');
      commit({ 'same.txt': `${id}\n` });
    }
    assert.throws(() => git('merge', 'earlier-1'));
    commit({ 'same.txt': 'remembered\n' });
    git('checkout', '-q', 'main');
    assert.deepEqual(statesOf(await project.run()), { 1: 'merged', 2: 'conflict' });
  });

  it("the variables of a git hook that started it, which point at the user's index", async () => {
    const project = plainProject();
    const index = readFileSync(project.path('.git/index'));
    const env = { GIT_DIR: project.path('.git'), GIT_INDEX_FILE: project.path('.git/index') };
    await withEnv(env, () => assertRuns(project));
    assert.deepEqual(readFileSync(project.path('.git/index')), index);
  });
});
