import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { amendRun, mergeRun, steerRun } from '../../../src/engine/api/lifecycle';
import { taskChanges, unseenChanges } from '../../../src/engine/run/operations/changes';
import { deleteMergedBranch } from '../../../src/engine/run/operations/merge';
import { readConflict } from '../../../src/engine/run/operations/resolve';
import { unmergedRunOf } from '../../../src/engine/run/operations/runs';
import { baseStatus } from '../../../src/engine/run/view/base';
import { hasEdits } from '../../../src/engine/run/view/runs';
import { gitIn, writeFiles } from '../../support/repo';
import { ask, byTurn, steerable } from './conversation/support';
import { afterLanding, assertSucceeded, planOf, task, taskOf } from './support';

const merge = async ({ root }) => (await mergeRun({ cwd: root })).outcome;
const amend = ({ root }) => amendRun({ cwd: root, approve: () => true });
const tell = (project, id = '1') => project.steer({ kind: 'tell', task: id, text: 'More' });
const textFiles = (project) => project.filesOn('main').filter((path) => path.endsWith('.txt'));
const planOnDisk = (project) => readFileSync(project.path('plan.md'), 'utf8');
const boxesIn = (text) => text.match(/(?<=- \[)./g).join('');

function squashWithout({ git }, ...paths) {
  git('merge', '-q', '--squash', 'feature/plan');
  git('restore', '--staged', '--worktree', '--', ...paths);
  git('commit', '-qm', 'The feature');
}

describe('a second merge', () => {
  const sh = byTurn('echo 1 > 1.txt; echo customers > dump.txt', 'echo 2 > more.txt');
  const amendOut = ({ git }) => {
    git('reset', '-q', '--hard', 'HEAD^');
    git('rm', '-q', 'dump.txt');
    git('commit', '-q', '--amend', '--no-edit');
  };

  for (const [title, mergeAndRemove] of Object.entries({
    'amended out of a pushed run': async (project) => {
      await merge(project);
      project.git('update-ref', 'refs/remotes/origin/it', 'feature/plan');
      amendOut(project);
    },
    'left out of a squash': async (project) => {
      await merge(project);
      project.git('reset', '-q', '--soft', 'HEAD~2');
      project.git('rm', '-qf', 'dump.txt');
      project.git('commit', '-qm', 'The feature');
    },
    'deleted after a squash by hand': ({ git }) => {
      git('merge', '-q', '--squash', 'feature/plan');
      git('commit', '-qm', 'The feature');
      git('rm', '-q', 'dump.txt');
      git('commit', '-qm', 'Remove the dump');
    },
    'left out of a squash by hand': (project) => squashWithout(project, 'dump.txt'),
    'left out of a squash by hand, along with the ticks': (project) =>
      squashWithout(project, 'dump.txt', 'plan.md'),
    'amended out after a merge by hand': (project) => {
      project.git('merge', '-q', 'feature/plan');
      amendOut(project);
    },
  })) {
    it(`does not bring back a file that was ${title}`, async () => {
      const project = steerable(planOf(task(1, { sh })));
      await project.run();
      await mergeAndRemove(project);
      assert.equal(await merge(project), 'nothing');
      assertSucceeded(await tell(project));
      const { run } = await mergeRun({ cwd: project.root });
      assert.deepEqual(textFiles(project), ['1.txt', 'more.txt']);
      assert.doesNotMatch(project.git('log', '--format=%s', 'main', '--', 'dump.txt'), /Task 1/);
      assert.equal(project.show('dump.txt', run.savedWork[0].ref), 'customers');
    });
  }

  it('tells a squash from a few picked files or commits, also on a base that has moved', async () => {
    const edit = task(1, { sh: `echo 1 > 1.txt; sed '1s/$/1/' conf > new; mv new conf` });
    const project = steerable(planOf(edit, task(2), task(3)), {
      files: { conf: 'a\nb\nc\nd\ne\n' },
    });
    const { git } = project;
    const view = await project.run();
    const moved = project.commit({ conf: 'a\nb\nc\nd\nE\n' });
    const isMergedAfter = async (take) => {
      git('reset', '-q', '--hard', moved);
      take();
      return (await baseStatus(view)).merged;
    };
    const pickFile = () => (git('checkout', 'feature/plan', '--', '3.txt'), project.commit({}));
    const pickCommits = () => git('cherry-pick', 'feature/plan~3', 'feature/plan~1');
    const squashStart = () => (git('merge', '--squash', 'feature/plan~2'), project.commit({}));
    for (const take of [pickFile, pickCommits, squashStart])
      assert.equal(await isMergedAfter(take), false, take.name);
    for (const paths of [['3.txt'], ['1.txt', 'plan.md'], ['2.txt', 'plan.md']])
      assert.equal(await isMergedAfter(() => squashWithout(project, ...paths)), true, `${paths}`);
    assert.match((await mergeRun({ cwd: project.root })).message, /left out or removed 2\.txt,/);
  });

  it('refuses while the base is being bisected', async () => {
    const project = steerable(planOf(task(1)));
    for (const name of 'abc') project.commit({ [name]: '' });
    await project.run();
    project.git('bisect', 'start', 'HEAD', 'HEAD~3');
    await assert.rejects(merge(project), /main is being bisected/);
  });

  it('redoes a merge that was undone, and only a merged branch can be deleted', async () => {
    const project = steerable(planOf(task(1, { sh })));
    const view = await project.run();
    const standing = async () => [
      (await baseStatus(view)).merged,
      (await unmergedRunOf(project.path('plan.md')))?.run,
    ];
    await merge(project);
    assert.deepEqual(await standing(), [true, undefined]);
    project.git('reset', '-q', '--hard', view.spec.baseSha);
    project.commit({ 'mine.txt': '' });
    assert.deepEqual(await standing(), [false, view.run]);
    await assert.rejects(deleteMergedBranch(project.root), /is not merged into main/);
    assert.equal(await merge(project), 'merged');
    assert.deepEqual(textFiles(project), ['1.txt', 'dump.txt', 'mine.txt']);

    await deleteMergedBranch(project.root);
    assert.equal(project.git('branch', '--list', 'feature/*'), '');
    assertSucceeded(await tell(project));
    assert.equal(project.show('more.txt'), '2');
  });
});

describe('ticks', () => {
  const list = (...items) => `# Plan\n\n${items.map((item) => `- [ ] Add the ${item}\n`).join('')}`;
  const sh = `sed -n '1s/.*"\\(.*\\)".*/\\1/p' "$SIGNALS/prompt-$PLANLOOM_TASK_ID-1" >> done.txt`;

  for (const isCommitted of [true, false]) {
    it(`follow an item that an amendment moved, ${isCommitted ? '' : 'un'}committed`, async () => {
      const project = steerable(list('model', 'route'), { sh });
      await project.run({ only: ['1'] });
      project.write({ 'plan.md': list('migration', 'model', 'route') });
      if (isCommitted) project.commit({});
      let view = await amend(project);
      if (view.status !== 'succeeded') view = await project.resume();
      assertSucceeded(view);
      assert.equal(taskOf(view, 1).name, 'Add the model');
      assert.deepEqual(project.show('done.txt').match(/\w+$/gm), ['model', 'migration', 'route']);
      assert.equal(await merge(project), 'merged');
      assert.equal(
        planOnDisk(project),
        list('migration', 'model', 'route').replaceAll('[ ]', '[x]'),
      );
      assert.equal(project.git('status', '--porcelain'), isCommitted ? '' : ' M plan.md');
    });
  }

  it('leave out a landed task that was rewritten, and follow one that was renumbered', async () => {
    const numbered = (id, name, sh) => task(id, { name, files: [`Create: \`${name}\``], sh });
    const [a, b, c] = ['a', 'b', 'c'].map(
      (name) =>
        (id, text = name) =>
          numbered(id, name, `echo ${text} >> ${name}`),
    );
    const project = steerable(planOf(a(1), b(2), c(3)));
    await project.run({ only: ['1', '2'] });
    project.commit({ 'plan.md': planOf(c(1), a(2), b(3, 'other')) });
    let view = await amend(project);
    if (view.status !== 'succeeded') view = await project.resume();
    assert.match(view.notes.join(), /Not ticked: Task 2\. The plan was edited/);
    await merge(project);
    assert.deepEqual(
      ['a', 'b', 'c'].map((path) => project.show(path, 'main')),
      ['a', 'b', 'c'],
    );
    assert.equal(boxesIn(planOnDisk(project)), 'xx ');
  });

  it('leave out a task that has gained work since, and not one that was only reworded', async () => {
    const notes = `sed 's/^### Task 4.*/&\\n\\nIts agent has left some long notes here./' plan.md > next`;
    const fourth = task(4, { files: ['Modify: `plan.md`'], sh: `${notes}; mv next plan.md` });
    const project = steerable(planOf(task(1), task(2), task(3), fourth));
    await project.run();
    const edits = {
      'Write 1': '- [ ] Test',
      'Write 2': 'Also export each row as a spreadsheet.',
      'Write 3': 'As before.',
    };
    const edited = planOnDisk(project).replace(
      /(Write [123])\n/g,
      (line, name) => `${line}\n${edits[name]}\n`,
    );
    project.commit({ 'plan.md': edited });
    const { message } = await mergeRun({ cwd: project.root });
    assert.equal(boxesIn(planOnDisk(project)), '   xx');
    assert.match(message, /Not ticked: Tasks 1 and 2\./);
  });

  it('of a skipped task that was edited come only from a retry on its new text', async () => {
    const project = steerable(planOf(task(1), task(2, { sh: ask('Which?') })));
    const retry = () => project.steer({ kind: 'retry', task: '2' });
    await project.run();
    assertSucceeded(await project.steer({ kind: 'skip', task: '2' }));
    project.commit({ 'plan.md': planOf(task(1), task(2)) });
    await assert.rejects(retry(), /Task 2 has been edited in the plan/);
    await amend(project);
    assertSucceeded(await retry());
    await merge(project);
    assert.deepEqual([boxesIn(planOnDisk(project)), project.show('2.txt', 'main')], ['xx', '2']);
  });

  it('wait for work on the new text of a rewritten task, which then does not run again', async () => {
    const sh = `echo $PLANLOOM_TURN >> 1.txt; ${byTurn(ask('Which?'), ':', ask('Sure?'), ':')}`;
    const project = steerable(planOf(task(1, { sh })));
    const boxAfterMerge = () => merge(project).then(() => boxesIn(planOnDisk(project)));
    await project.run();
    await tell(project);
    project.commit({ 'plan.md': planOf(task(1, { sh: `${sh} # And more` })) });
    await amend(project);
    await tell(project);
    await project.steer({ kind: 'skip', task: '1' });
    assert.equal(await boxAfterMerge(), ' ');

    await tell(project);
    // The changed config needs approval, which must not bring in the task that the plan has gained.
    project.configure({ planloom: { retries: 1 } });
    project.commit({ 'plan.md': `${planOnDisk(project)}\n${task(2)}` });
    const commands = [{ kind: 'tell', task: '1', text: 'More' }];
    assertSucceeded(await steerRun({ cwd: project.root, commands, approve: () => true }));
    assert.equal(await boxAfterMerge(), 'x ');
    assert.equal(project.show('1.txt', 'main'), '1\n2\n4\n5');
  });

  it("that a run made itself are no change to its plan, and the user's are", async () => {
    const sh = byTurn('echo 1 > 1.txt', ask('Which?'), 'echo 2 > 1.txt');
    const project = steerable(planOf(task(1, { sh }), task(2)));
    const view = await project.run({ only: ['1'] });
    await merge(project);
    const ticked = planOnDisk(project);
    assert.deepEqual([boxesIn(ticked), hasEdits(view)], ['x ', false]);
    project.write({ 'plan.md': ticked.replace('[ ]', '[x]') });
    await assert.rejects(tell(project), /not approved/);
    project.write({ 'plan.md': ticked });
    assert.equal(taskOf(await tell(project), 1).state, 'waiting');
    await tell(project);
    assert.equal(project.show('1.txt'), '2');
  });
});

describe('what lands', () => {
  it('stays in the order that verify passed', async () => {
    const uses = task(1, { needs: 'none', sh: `${afterLanding(2)}; echo 1 > 1.txt` });
    const project = steerable(planOf(uses, task(2, { needs: 'none' })), {
      planloom: { verify: 'test ! -e 1.txt || test -e 2.txt' },
    });
    assertSucceeded(await project.run());
    assert.deepEqual(project.subjects(), ['Task 2: Write 2', 'Task 1: Write 1']);
  });

  for (const [title, file, merges] of [
    ['is rebased', 'mine.txt', 0],
    ['gets a merge commit if only the whole passes', 'needs-2', 1],
  ] as const) {
    it(`on a base that has moved ends each task on a tree that passed, and ${title}`, async () => {
      const passes = 'test ! -e needs-2 || test -e 2.txt';
      const verify = `(${passes}) && git rev-parse 'HEAD^{tree}' >> "$SIGNALS/passed"`;
      const project = steerable(planOf(task(1), task(2), task(3)), { planloom: { verify } });
      await project.run();
      project.commit({ [file]: '' });
      const { outcome, run } = await mergeRun({ cwd: project.root });
      assert.equal(outcome, 'merged');
      // The last task's tree differs from the final one only by the ticks.
      const ends = [...run.tasks.slice(0, 2).map(({ commits }) => commits.at(-1)), 'main'];
      for (const end of ends) {
        assert.equal(project.git('rev-list', `main..${end}`), '');
        assert.ok(project.mark('passed').includes(project.git('rev-parse', `${end}^{tree}`)), end);
      }
      assert.equal(project.git('rev-list', '--count', '--merges', 'main'), String(merges));
      assert.deepEqual([boxesIn(planOnDisk(project)), run.savedWork], ['xxx', []]);
    });
  }

  it('keeps both sides of a merge=ours file, in a resolution and in a merge', async () => {
    const edit = (line) => `sed '${line}' conf > new; mv new conf`;
    const first = task(1, { needs: 'none', sh: `${edit('1s/$/1/')}; echo 1 > 1.txt` });
    const second = task(2, {
      needs: 'none',
      sh: `${afterLanding(1)}; ${edit('1s/$/2/')}; echo 2 > 2.txt`,
    });
    const project = steerable(planOf(first, second), {
      files: { conf: 'a\nb\nc\nd\ne\n', '.gitattributes': 'conf merge=ours\n' },
    });
    project.git('config', 'merge.ours.driver', 'true');
    const { worktree, report } = await readConflict(project.root, (await project.run()).run, '2');
    assert.match(readFileSync(report, 'utf8'), /-c 'merge.ours.driver=git merge-file.* rebase/);
    assert.match(readFileSync(`${worktree}/conf`, 'utf8'), /a1\n={7}\na2/);
    writeFiles(worktree, { conf: 'a12\nb\nc\nd\ne\n' });
    gitIn(worktree)('add', 'conf');
    assertSucceeded(await project.resume());
    project.commit({ conf: 'a\nb\nc\nd\nE\n' });
    await merge(project);
    assert.equal(project.show('conf', 'main'), 'a12\nb\nc\nd\nE');
  });

  it('on Accept is what Show Changes shows', async () => {
    const project = steerable(planOf(task(1, { sh: 'echo 1 > 1.txt; echo 1 > gone.txt' })), {
      planloom: { review: { agent: 'human' }, setup: 'echo made > made.txt' },
    });
    const view = await project.run();
    const { worktree } = taskOf(view, 1);
    assert.deepEqual(await unseenChanges(view, '1'), []);
    const first = await taskChanges(view, '1');
    gitIn(worktree)('rm', '-q', 'gone.txt');
    const ticked = planOnDisk(project).replace('[ ]', '[x]');
    writeFiles(worktree, { '1.txt': 'edited\n', 'stray.txt': '', 'plan.md': ticked });
    assert.deepEqual(await unseenChanges(view, '1', first), ['1.txt', 'gone.txt', 'stray.txt']);

    const shown = await taskChanges(view, '1');
    assert.equal(readFileSync(shown[0].after.file, 'utf8'), 'edited\n');
    assert.deepEqual(await unseenChanges(view, '1', shown), []);
    const landed = await taskChanges(await project.steer({ kind: 'accept', task: '1' }), '1');
    const contents = (changes) => changes.map(({ path, blob }) => [path, blob]);
    assert.deepEqual(contents(landed), contents(shown));
  });
});
