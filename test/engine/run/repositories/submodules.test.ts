import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { ensureGitCrypt } from '../../../support/programs';
import { gitIn, scratchRepo } from '../../../support/repo';
import { assertSucceeded, engineProject, planOf, task, taskOf } from '../support';
import { addSubmodule, useLfs, withEnv } from './support';

/** Git refuses to clone a submodule from a path unless it is told that it may. */
const FROM_PATHS = { GIT_ALLOW_PROTOCOL: 'file' };
const reading = (path, config = {}) =>
  engineProject(planOf(task(1, { sh: `cat "${path}" > 1.txt` })), { config });

function forget(project, path) {
  project.git('submodule', 'deinit', '-q', path);
  rmSync(project.path('.git/modules'), { recursive: true });
}

describe('a submodule', () => {
  it("is filled from the user's copy, with those inside it, when its upstream is away", async () => {
    const project = reading('my lib/inner/lib.txt', {
      planloom: { verify: 'test -s "my lib/inner/lib.txt"' },
    });
    const middle = scratchRepo();
    const innermost = addSubmodule(middle, 'inner');
    addSubmodule(project, 'my lib', middle);
    for (const { root } of [middle, innermost]) rmSync(root, { recursive: true });
    assertSucceeded(await project.run());
    assert.equal(project.show('1.txt'), 'library');
  });

  for (const kind of ['absolute', 'relative']) {
    it(`is cloned from its ${kind} URL when the user has no copy, and their config stays`, async () => {
      const project = reading('lib/lib.txt');
      const { root } = addSubmodule(project, 'lib');
      if (kind === 'relative') {
        project.git('remote', 'add', 'origin', project.root);
        project.git('submodule', 'set-url', 'lib', `../${root.split('/').at(-1)}`);
        project.commit({});
      }
      forget(project, 'lib');
      const gitConfig = readFileSync(project.path('.git/config'), 'utf8');
      assertSucceeded(await withEnv(FROM_PATHS, project.run));
      assert.equal(project.show('1.txt'), 'library');
      assert.equal(readFileSync(project.path('.git/config'), 'utf8'), gitConfig);
      assert.deepEqual(readdirSync(project.path('lib')), []);
    });
  }

  it("is fetched when the user's copy is behind", async () => {
    const project = reading('lib/lib.txt');
    const newer = addSubmodule(project, 'lib').commit({ 'lib.txt': 'newer\n' });
    project.git('update-index', '--cacheinfo', `160000,${newer},lib`);
    project.git('commit', '-qm', 'As after a pull');
    assertSucceeded(await withEnv(FROM_PATHS, project.run));
    assert.equal(project.show('1.txt'), 'newer');
  });

  it('that cannot be reached stays empty if the user does without it too', async () => {
    const project = engineProject(planOf(task(1), task(2)));
    rmSync(addSubmodule(project, 'lib').root, { recursive: true });
    forget(project, 'lib');
    const view = await project.run();
    assertSucceeded(view);
    assert.match(view.notes.join(), /^The submodule lib cannot be reached[^]*does not exist$/);
    assert.ok(project.filesOn().includes('lib'));
  });

  it('whose commit cannot be had fails with the cause, unless the user has turned it off', async () => {
    const project = engineProject(planOf(task(1)));
    const upstream = addSubmodule(project, 'lib');
    project.git('update-index', '--cacheinfo', `160000,${upstream.commit({ new: '' })},lib`);
    project.git('commit', '-qm', 'As after a pull');
    rmSync(upstream.root, { recursive: true });
    const { errorType, error } = taskOf(await withEnv(FROM_PATHS, project.run), 1);
    assert.equal(errorType, 'setup_failed');
    assert.match(error, /submodule lib cannot be filled\. Run `git submodule update`/);
    project.git('config', 'submodule.lib.update', 'none');
    assertSucceeded(await project.resume({ retry: ['1'] }));
  });

  it('may be moved to a commit of its upstream, which verify and later tasks then get', async () => {
    const plan = planOf(
      task(1),
      task(2, { files: ['Modify: `lib`'], sh: 'git -C lib pull -q --ff-only origin main' }),
      task(3, { sh: 'cp lib/lib.txt 3.txt' }),
    );
    const verify = '[ $PLANLOOM_TASK_ID = _base ] || cat lib/lib.txt >> "$SIGNALS/seen"';
    const config = { planloom: { verify } };
    const project = engineProject(plan, { config });
    addSubmodule(project, 'lib').commit({ 'lib.txt': 'newer\n' });
    assertSucceeded(await withEnv(FROM_PATHS, project.run));
    assert.equal(project.show('3.txt'), 'newer');
    assert.equal(readFileSync(`${project.signals}/seen`, 'utf8'), 'library\nnewer\nnewer\n');
    assert.equal(gitIn(project.path('lib'))('show', 'HEAD:lib.txt'), 'library');
  });

  it('with work in it fails the task, and that work is saved before a new attempt', async () => {
    const commit = 'git -C lib -c user.name=A -c user.email=a@example.com commit -qam First';
    const edit = `echo first > lib/lib.txt; ${commit}; echo edited > lib/lib.txt`;
    const sh = `touch 1.txt; [ -e "$SIGNALS/again" ] || { ${edit}; }`;
    const project = engineProject(planOf(task(1, { sh })));
    addSubmodule(project, 'lib');
    assert.match(taskOf(await project.run(), 1).error, /work in lib lies in a git repository/);
    project.signal('again');
    const view = await project.resume({ retry: ['1'] });
    assertSucceeded(view);
    assert.equal(project.show('lib/lib.txt', view.savedWork[0].ref), 'edited');
    project.git('restore', `--source=${view.savedWork[1].ref}`, 'lib.bundle');
    const lib = gitIn(project.path('lib'));
    lib('fetch', '-q', '../lib.bundle', 'HEAD');
    assert.equal(lib('show', 'FETCH_HEAD:lib.txt'), 'first');
  });
});

describe('Git LFS', () => {
  it('gives agents and verify the content, and lands pointers whose content is kept', async () => {
    const copy = (id) => task(id, { needs: 'none', sh: `echo ${id} | cat data.bin - > ${id}.bin` });
    const project = engineProject(planOf(copy(1), copy(2)), {
      config: { planloom: { verify: '! grep -L "large content" *.bin | grep .' } },
    });
    useLfs(project);
    assertSucceeded(await project.run());
    assert.match(project.show('2.bin'), /^version https:\/\/git-lfs/);
    project.git('checkout', '-q', 'feature/plan');
    assert.equal(readFileSync(project.path('2.bin'), 'utf8'), 'large content\n2\n');
  });
});

describe('git-crypt', () => {
  it('gives agents and verify the plain text, and lands it encrypted', async function () {
    if (!ensureGitCrypt()) {
      console.log('      Skipped: git-crypt is missing, and can be had only as root with apt-get.');
      this.skip();
    }
    const project = engineProject(planOf(task(1, { sh: 'cat a.key a.key > b.key' })), {
      config: { planloom: { verify: 'grep plain b.key' } },
      files: { '.gitattributes': '*.key filter=git-crypt diff=git-crypt\n' },
    });
    project.git('crypt', 'init');
    project.commit({ 'a.key': 'plain\n' });
    assertSucceeded(await project.run());
    assert.match(project.git('cat-file', 'blob', 'feature/plan:b.key'), /^\0GITCRYPT/);
    project.git('checkout', '-q', 'feature/plan');
    assert.equal(readFileSync(project.path('b.key'), 'utf8'), 'plain\nplain\n');
  });
});
