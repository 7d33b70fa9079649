import assert from 'node:assert/strict';
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { teamOf } from '../../cli/support';
import { collectGarbage } from '../../../src/engine/run/operations/gc';
import { scratchFolder, writeFiles } from '../../support/repo';
import {
  assertSucceeded,
  awaitSignal,
  engineProject,
  giveSignal,
  planOf,
  task,
  taskOf,
} from '../run/support';
import { assertKept } from './kept-work';

const INDEX = '"$(git rev-parse --git-path index)"';

/** How an agent may leave its worktree. Each writes the lines `kept N` for N from 1 up. */
const MESSES = {
  'commits, staged, changed and untracked files': `
    echo kept 1 > a; git add a; git commit -qm A
    echo kept 2 > a
    echo kept 3 > staged; git add staged
    mkdir -p 'new folder/ü'; echo kept 4 > 'new folder/ü/-*[x]'`,
  'a detached HEAD, behind its branch': `
    echo kept 1 > a; git add a; git commit -qm A
    git checkout -q --detach HEAD~1
    echo kept 2 > b; git add b; git commit -qm B; git rm -q b`,
  'a rebase that stopped at a conflict': `
    echo kept 1 > a; git add a; git commit -qm A; onto=$(git rev-parse HEAD)
    git reset -q --hard HEAD~1
    echo kept 2 > a; git add a; git commit -qm B
    git rebase $onto || echo kept 3 >> a`,
  'repositories of its own': `
    git init -q empty; echo kept 1 > empty/a
    git clone -q . clone; echo kept 2 > clone/b; git init -q clone/deeper; echo kept 3 > clone/deeper/c`,
  'no .git': `echo kept 1 > a; git add a; git commit -qm A; echo kept 2 > b; rm .git`,
  'no index': `echo kept 1 > a; rm ${INDEX}`,
  'a damaged index, and its lock': `echo kept 1 > a; index=${INDEX}; : > "$index"; touch "$index.lock"`,
  'line endings that core.safecrlf refuses': `
    echo '* text' > .gitattributes; printf 'kept 1\\nmixed\\r\\n' > a`,
};
const IDS = Object.keys(MESSES).map((_, at) => String(at + 1));
const messOf = (id) => Object.values(MESSES)[id - 1].replaceAll('kept ', `kept ${id}.`);
const WRITTEN = IDS.flatMap((id) => messOf(id).match(/kept \d\.\d/g));

const firstTime = (id, sh) =>
  `if [ -e "$SIGNALS/again" ]; then echo ${id} > ${id}.txt; else\n${sh}\nfi`;

describe('what agents wrote', () => {
  /** A task for each mess, all at work when the run is cancelled. */
  async function cancelledInAMess() {
    const tasks = Object.keys(MESSES).map((name, at) => {
      const id = at + 1;
      const sh = firstTime(id, `${messOf(id)}\n${giveSignal(id)}\n${awaitSignal('never')}`);
      return task(id, { name, needs: 'none', sh });
    });
    const project = engineProject(planOf(...tasks));
    project.git('config', 'core.safecrlf', 'true');
    const handle = await project.start({ maxParallel: tasks.length });
    await Promise.all(IDS.map(project.signalled)).finally(handle.cancel);
    await handle.finished;
    assertKept(project, WRITTEN);
    return project;
  }

  function assertOnlyInRefs(project) {
    assert.deepEqual(readdirSync(project.worktrees()), []);
    assert.equal(project.git('worktree', 'list').split('\n').length, 1);
    assert.equal(project.git('branch', '--list', 'autopilot/*'), '');
    assertKept(project, WRITTEN);
  }

  it('outlives a cancel and a fresh start, whatever state it was left in', async () => {
    const project = await cancelledInAMess();
    project.signal('again');
    assertSucceeded(await project.resume({ confirmInterrupted: IDS }));
    assertOnlyInRefs(project);
  });

  it('outlives a cancel and gc, whatever state it was left in', async () => {
    const project = await cancelledInAMess();
    const { saved, kept } = await project.discard();
    assert.deepEqual([kept, saved.map(({ taskId }) => taskId)], [[], IDS]);
    project.git('gc', '-q', '--prune=now');
    assertOnlyInRefs(project);
  });

  it('comes back byte for byte after a retry, with its mode, and without ignored files', async () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const sh = firstTime(1, 'cp "$SIGNALS/bytes" tool; chmod +x tool; echo x > debug.log; exit 1');
    const project = engineProject(planOf(task(1, { sh })), { files: { '.gitignore': '*.log\n' } });
    writeFiles(project.signals, { bytes });
    await project.run();
    project.signal('again');
    const [{ restore }] = (await project.resume({ retry: ['1'] })).savedWork;
    execSync(restore, { cwd: project.root });
    const branch = restore.split(' ')[2];
    assert.equal(project.git('diff', '--name-only', 'main', branch), 'tool');
    assert.deepEqual(execFileSync('git', ['show', `${branch}:tool`], { cwd: project.root }), bytes);
    if (process.platform !== 'win32')
      assert.match(project.git('ls-tree', branch, 'tool'), /^100755/);
  });

  it('outlives gc when it is complete but has not landed', async () => {
    const plan = planOf(task(1, { sh: 'echo kept > 1.txt' }));
    const project = engineProject(plan, { config: { planloom: { verify: 'exit 1' } } });
    await project.run();
    await project.discard();
    assert.deepEqual(readdirSync(project.worktrees()), []);
    assertKept(project, ['kept']);
  });

  for (const [how, goOn] of Object.entries({
    'a retry': (project) => project.resume({ retry: ['1'] }).then(assertSucceeded),
    gc: (project) => project.discard(),
  })) {
    it(`outlives ${how} in a shared worktree, in scope or not`, async () => {
      const sh = firstTime(1, 'echo kept 1 > 1.txt; echo kept 2 > stray; exit 1');
      const team = teamOf([
        'id: a, tasks: [1], scope: [1.txt], isolation: in-process',
        'id: b, tasks: [2], scope: [2.txt], isolation: in-process, blocked_by: [a]',
      ]);
      const project = engineProject(planOf(task(1, { sh }), task(2), team));
      await project.run();
      project.signal('again');
      await goOn(project);
      assert.deepEqual(readdirSync(project.worktrees()), []);
      assertKept(project, ['kept 1', 'kept 2']);
    });
  }
});

describe('cleaning up', () => {
  const link = (target, path) => symlinkSync(target, path, 'junction');
  const listing = (folder) => readdirSync(folder, { recursive: true }).sort();

  async function halted() {
    const sh = firstTime(1, 'echo kept > 1.txt; exit 1');
    const project = engineProject(planOf(task(1, { sh })));
    const view = await project.run();
    project.signal('again');
    return { ...project, view, worktree: taskOf(view, 1).worktree };
  }

  /** Moves a folder away, and leaves a link to it in its place. */
  function linkedAway(folder) {
    const away = join(scratchFolder(), 'away');
    renameSync(folder, away);
    link(away, folder);
    return away;
  }

  it("follows no link in a worktree or a run's folder", async () => {
    const project = await halted();
    const outside = scratchFolder();
    writeFiles(outside, { 'deep/mine': 'mine' });
    const folders = [project.worktree, project.view.folder, join(project.view.folder, 'logs')];
    for (const folder of folders) link(outside, join(folder, 'link'));
    assert.deepEqual((await project.discard()).kept, []);
    assert.deepEqual(folders.filter(existsSync), []);
    assert.deepEqual(listing(outside), ['deep', join('deep', 'mine')]);
  });

  for (const [place, folderOf] of Object.entries({
    'a worktree': ({ worktree }) => worktree,
    "a run's worktrees": ({ worktree }) => dirname(worktree),
    "a run's folder": ({ view }) => view.folder,
  })) {
    it(`follows no link in the place of ${place}`, async () => {
      const project = await halted();
      const away = linkedAway(folderOf(project));
      const before = listing(away);
      // A link is never taken for a run, so that one cannot be named.
      await (place === "a run's folder" ? collectGarbage(project.root) : project.discard());
      assert.deepEqual(listing(away), before);
    });
  }

  it('follows no link in the place of a worktree at a retry', async () => {
    const project = await halted();
    const away = linkedAway(project.worktree);
    const before = listing(away);
    assertSucceeded(await project.resume({ retry: ['1'] }));
    assert.deepEqual(listing(away), before);
  });

  it('touches only what the run made', async () => {
    const project = await halted();
    const mine = join(dirname(project.worktree), 'mine');
    writeFiles(mine, { 'notes.txt': 'mine' });
    // Git would prune this one, as when its disk is not plugged in.
    const unplugged = join(scratchFolder(), 'unplugged');
    project.git('worktree', 'add', '-q', '-b', 'autopilot/mine', unplugged);
    renameSync(unplugged, `${unplugged}-away`);
    await project.discard();
    assert.deepEqual([existsSync(project.worktree), listing(mine)], [false, ['notes.txt']]);
    assert.match(project.git('worktree', 'list'), /unplugged .*\[autopilot\/mine]/);
    assert.match(project.git('branch', '--list', 'feature/plan'), /feature\/plan/);
  });
});
