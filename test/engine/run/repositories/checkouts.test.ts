import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { assertExit, meet } from '../../../cli/support';
import { planloom } from '../../../support/cli';
import { gitIn, scratchFolder, scratchRepo, writeFiles } from '../../../support/repo';
import { configOf, planOf, task } from '../support';
import { addSubmodule } from './support';

const FILES = {
  'docs/plan.md': planOf(
    task(1, { sh: `${meet(1, 2)}\ncp here.local 1.txt` }),
    task(2, { needs: 'none', sh: `${meet(1, 2)}\necho 2 > 2.txt\ngit add -A\ngit commit -qm Two` }),
  ),
  'guardrail.config.yaml': configOf({
    planloom: { setup: 'true', verify: 'test -e here.local', worktrees: { include: ['*.local'] } },
  }),
  '.gitignore': '*.local\n',
};

function clone(...options) {
  const origin = scratchRepo(FILES);
  origin.commit({}, 'A second commit');
  const root = join(scratchFolder(), 'clone');
  origin.git('clone', '-q', ...options, pathToFileURL(origin.root).href, root);
  return withIdentity(root);
}

function withIdentity(root) {
  gitIn(root)('config', 'user.name', 'Planloom tests');
  gitIn(root)('config', 'user.email', 'tests@planloom.invalid');
  return root;
}

function linkedTo(repository) {
  const root = join(scratchFolder(), 'linked');
  gitIn(repository)('worktree', 'add', '-q', '-b', 'side', root);
  gitIn(root)('commit', '-q', '--allow-empty', '-m', 'Only on this side');
  return root;
}

const CHECKOUTS = {
  'a linked worktree': () => ({ root: linkedTo(scratchRepo(FILES).root) }),
  'a worktree of a bare repository': () => ({ root: linkedTo(clone('--bare')) }),
  'a detached HEAD': () => {
    const { root, git, commit } = scratchRepo(FILES);
    commit({ 'later.txt': '' });
    git('checkout', '-q', 'HEAD~');
    return { root };
  },
  'a shallow clone': () => ({ root: clone('--depth=1') }),
  'a subfolder': () => {
    const { root } = scratchRepo(FILES);
    return { root, cwd: join(root, 'docs'), plan: 'plan.md' };
  },
  'a path with spaces, quotes and other letters': () =>
    scratchRepo(FILES, join(scratchFolder(), `Ann's $HOME [new]`, 'my projeçt')),
  'a path through a link': () => {
    const [{ root }, cwd] = [scratchRepo(FILES), join(scratchFolder(), 'link')];
    symlinkSync(root, cwd);
    return { root, cwd, plan: join(cwd, 'docs/plan.md') };
  },
  'inside a submodule': () => {
    const outer = scratchRepo();
    addSubmodule(outer, 'inner', scratchRepo(FILES));
    return { root: withIdentity(outer.path('inner')) };
  },
};

describe('a run works from', () => {
  for (const [place, make] of Object.entries(CHECKOUTS)) {
    it(place, async () => {
      const {
        root,
        cwd = root,
        plan = 'docs/plan.md',
      } = { cwd: undefined, plan: undefined, ...make() };
      const git = gitIn(root);
      writeFiles(root, { 'here.local': 'from this checkout' });
      const checkout = () => [
        git('status', '--porcelain=v2', '--branch'),
        git('worktree', 'list'),
        git('config', '--local', '--list'),
      ];
      const before = checkout();
      const options = { cwd, env: { SIGNALS: scratchFolder(), HOME: scratchFolder('home') } };

      const result = await planloom(['run', plan, '--yes', '--json'], options);
      assertExit(result, 0);
      // With `verify`, the tasks stay in the order in which they landed.
      const subjects = git('log', '--format=%s', 'HEAD..feature/plan').split('\n').slice(1);
      assert.deepEqual(subjects.sort(), ['Task 1: Write 1', 'Two']);
      assert.equal(git('rev-parse', 'feature/plan~3'), git('rev-parse', 'HEAD'));
      assert.equal(git('show', 'feature/plan:1.txt'), 'from this checkout');
      assert.equal(readFileSync(join(root, 'docs/plan.md'), 'utf8'), FILES['docs/plan.md']);
      assert.deepEqual(checkout(), before);
      assert.equal((await planloom(['runs', 'show', '--json'], options)).json.run, result.json.run);
    });
  }
});
