import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readConflict, resolveFile } from '../../../src/engine/run/operations/resolve';
import { proposeResume } from '../../../src/engine/run/operations/resume';
import { gitIn } from '../../support/repo';
import { until } from '../../support/until';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  engineProject,
  eventsOf,
  planOf,
  statesOf,
  task,
  taskOf,
} from './support';

const LINES = 'one\ntwo\nthree\n';
const FILES = { 'shared.txt': LINES, 'other.txt': LINES };
const edit = (word, file = 'shared.txt') => `printf 'one\\n${word}\\nthree\\n' > "${file}"`;

/** Two tasks that declare different files and touch the same ones. Task 1 lands first. */
const clashing = (first, second, ...more) =>
  planOf(
    task(1, { name: 'First', needs: 'none', files: ['Modify: `a`'], sh: first }),
    task(2, { name: 'Second', files: ['Modify: `b`'], sh: `${afterLanding(1)}\n${second}` }),
    ...more,
  );

async function conflicted(first = edit('first'), second = edit('second'), options = {}) {
  const project = engineProject(clashing(first, second), { files: FILES, ...options });
  const view = await project.run();
  assert.equal(view.halt?.reason, 'conflict', view.halt?.message);
  return { ...project, view, review: () => readConflict(project.root, view.run, '2') };
}

const text = (file) => file && readFileSync(file, 'utf8');

for (const useDedicatedMergeWorktree of [true, false]) {
  describe(`a conflict, with useDedicatedMergeWorktree ${useDedicatedMergeWorktree}`, () => {
    const options = { config: { concurrency: { useDedicatedMergeWorktree } } };

    it('halts with a report, and the commands in the report finish the run', async () => {
      const project = await conflicted(undefined, undefined, options);
      const { view } = project;
      const second = taskOf(view, 2);
      assert.deepEqual(statesOf(view), { 1: 'merged', 2: 'conflict' });
      assert.equal(project.show('shared.txt'), 'one\nfirst\nthree');
      assert.equal(gitIn(second.worktree)('status', '--porcelain'), '');
      assert.equal(text(join(second.worktree, 'shared.txt')), 'one\nsecond\nthree\n');

      const [event] = eventsOf(view, 'task.merge_conflict');
      assert.deepEqual(event.conflicting_paths, ['shared.txt']);
      assert.deepEqual(
        event.index_stages.map(({ stage }) => stage),
        [1, 2, 3],
      );
      assert.equal(event.porcelain, 'UU shared.txt');
      assert.equal(event.conflict_report_path, join(view.folder, 'conflicts', '2.md'));
      const report = text(second.conflictReport);
      for (const part of ['Landed: Task 1: First', 'This task: Task 2: Second', 'UU shared.txt']) {
        assert.ok(report.includes(part), part);
      }

      await assert.rejects(project.resume(), /not resolved: nothing has changed yet/);
      const [rebase, add] = report.match(/^git -C .*$/gm);
      assert.throws(() => execSync(rebase, { stdio: 'pipe' }));
      await assert.rejects(project.resume(), /git add has not marked shared.txt/);
      execSync(add);
      await assert.rejects(project.resume(), /shared.txt still holds conflict markers/);
      writeFileSync(join(second.worktree, 'shared.txt'), 'one\nboth\nthree\n');
      execSync(add);
      assertSucceeded(await project.resume());
      assert.equal(project.show('shared.txt'), 'one\nboth\nthree');
      assert.deepEqual(project.subjects(), ['Task 1: First', 'Task 2: Second']);
    });
  });
}

describe('a conflict', () => {
  it('lets the agents in flight finish, and starts and lands nothing more', async () => {
    const slow = task(3, { sh: `${awaitSignal('go')}\necho 3 > 3.txt` });
    const plan = clashing(edit('first'), edit('second'), slow, task(4, { needs: 'Task 3' }));
    const project = engineProject(plan, { files: FILES });
    const handle = await project.start();
    await until('the conflict', () => handle.view().halt);
    assert.equal((await readConflict(project.root, handle.run, '2')).files.length, 1);
    project.signal('go');
    const states = { 1: 'merged', 2: 'conflict', 3: 'completed', 4: 'pending' };
    assert.deepEqual(statesOf(await handle.finished), states);
  });

  it('is none when the same change has landed already, even by other steps', async () => {
    const inSteps = `${edit('draft')}\ngit commit -qam Draft\n${edit('same')}`;
    for (const second of [edit('same'), inSteps]) {
      const project = engineProject(clashing(edit('same'), second), { files: FILES });
      assertSucceeded(await project.run());
      assert.deepEqual(project.subjects(), ['Task 1: First']);
    }
  });

  it('is not resolved by a file that merely has no markers', async () => {
    const project = await conflicted();
    const [file] = (await project.review()).files;
    await assert.rejects(resolveFile(await project.review(), file.path, 'edited'), /markers/);
    // This is what opening the merge editor leaves.
    writeFileSync(file.output, LINES);
    assert.equal((await project.review()).files[0].resolved, false);
    await assert.rejects(project.resume(), /not resolved/);
    assert.equal(text(file.output), LINES);
  });

  it('tells its own markers from those that the file had', async () => {
    const about = `${LINES}\n\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n`;
    const change = (word) => `sed s/two/${word}/ shared.txt > new && mv new shared.txt`;
    const files = { 'shared.txt': about };
    const project = await conflicted(change('first'), change('second'), { files });
    const conflict = await project.review();
    await assert.rejects(resolveFile(conflict, 'shared.txt', 'edited'), /markers/);
    writeFileSync(conflict.files[0].output, about.replace('two', 'both'));
    await resolveFile(conflict, 'shared.txt', 'edited');
    assertSucceeded(await project.resume());
  });

  it('keeps the author and the whole message of the commit that was resolved', async () => {
    const commit =
      "git commit -qa --author 'Agent <agent@planloom.invalid>' -m '#12 Fix' -m '# Why'";
    const project = await conflicted(undefined, `${edit('second')}\n${commit}`);
    await resolveFile(await project.review(), 'shared.txt', 'task');
    assertSucceeded(await project.resume());
    const logged = project.git('log', '--format=%an: %B', 'feature/plan', '--', 'shared.txt');
    assert.match(logged, /^Agent: #12 Fix\n\n# Why\n\n[^#]/);
  });

  it('can be resolved when the agent has ticked its steps in the plan', async () => {
    const tick = "sed 's/^- \\[ \\]/- [x]/' plan.md > new && mv new plan.md";
    const plan = `${clashing(edit('first'), `${edit('second')}\n${tick}`)}\n- [ ] Edit it\n`;
    const project = engineProject(plan, { files: FILES });
    const { run } = await project.run();
    await resolveFile(await readConflict(project.root, run, '2'), 'shared.txt', 'task');
    assertSucceeded(await project.resume());
    assert.equal(project.show('shared.txt'), 'one\nsecond\nthree');
  });

  describe('can be reviewed and resolved', () => {
    const odd = 'dossier privé/résumé final.txt';
    const kinds = {
      'add against add': {
        scripts: [edit('first', 'new.txt'), edit('second', 'new.txt')],
        sides: { 'new.txt': 'landed task' },
        resolve: { 'new.txt': { text: 'both\n' } },
        result: { 'new.txt': 'both' },
      },
      'modify against delete': {
        scripts: [edit('first'), 'rm shared.txt'],
        sides: { 'shared.txt': 'base landed' },
        resolve: { 'shared.txt': 'task' },
        result: { 'shared.txt': null },
      },
      'delete against modify': {
        scripts: ['rm shared.txt', edit('second')],
        sides: { 'shared.txt': 'base task' },
        resolve: { 'shared.txt': 'task' },
        result: { 'shared.txt': 'one\nsecond\nthree' },
      },
      'two renames': {
        scripts: ['mv shared.txt left.txt', 'mv shared.txt right.txt'],
        sides: { 'left.txt': 'landed', 'right.txt': 'task', 'shared.txt': 'base' },
        resolve: { 'left.txt': 'task', 'right.txt': 'task', 'shared.txt': 'task' },
        result: { 'left.txt': null, 'right.txt': LINES.trim(), 'shared.txt': null },
      },
      'a rename against an edit': {
        scripts: [`rm shared.txt\n${edit('first', 'moved.txt')}`, edit('second')],
        sides: { 'moved.txt': 'base landed task' },
        resolve: { 'moved.txt': { text: 'both\n' } },
        result: { 'moved.txt': 'both', 'shared.txt': null },
      },
      'a binary file': {
        scripts: ["printf 'a\\0first' > x.bin", "printf 'a\\0second' > x.bin"],
        sides: { 'x.bin': 'landed task binary' },
        resolve: { 'x.bin': 'task' },
        result: { 'x.bin': 'a\0second' },
      },
      'several files': {
        scripts: ['first', 'second'].map((word) => `${edit(word)}\n${edit(word, 'other.txt')}`),
        sides: { 'other.txt': 'base landed task', 'shared.txt': 'base landed task' },
        resolve: { 'other.txt': 'landed', 'shared.txt': 'task' },
        result: { 'other.txt': 'one\nfirst\nthree', 'shared.txt': 'one\nsecond\nthree' },
      },
      'a path with spaces and accents': {
        scripts: ['first', 'second'].map((word) => `mkdir 'dossier privé'\n${edit(word, odd)}`),
        sides: { [odd]: 'landed task' },
        resolve: { [odd]: { text: 'both\n' } },
        result: { [odd]: 'both' },
      },
      'keeping nothing of the task': {
        scripts: [edit('first'), edit('second')],
        sides: { 'shared.txt': 'base landed task' },
        resolve: { 'shared.txt': 'landed' },
        result: { 'shared.txt': 'one\nfirst\nthree' },
      },
    };
    for (const [kind, { scripts, sides, resolve, result }] of Object.entries(kinds)) {
      it(kind, async () => {
        const project = await conflicted(...scripts);
        let conflict = await project.review();
        const has = (file) => ['base', 'landed', 'task', 'binary'].filter((side) => file[side]);
        const seen = conflict.files.map((file) => [file.path, has(file).join(' ')]);
        assert.deepEqual(Object.fromEntries(seen), sides);
        assert.deepEqual(conflict.against, [{ id: '1', name: 'First' }]);
        for (const { path, output } of conflict.files) {
          await assert.rejects(project.resume(), /not resolved/);
          const choice = resolve[path];
          if (choice.text) writeFileSync(output, choice.text);
          conflict = await resolveFile(conflict, path, choice.text ? 'edited' : choice);
          assert.deepEqual(await project.review(), conflict);
        }
        assertSucceeded(await project.resume());
        for (const [path, content] of Object.entries(result)) {
          assert.equal(project.filesOn().includes(path) ? project.show(path) : null, content, path);
        }
      });
    }

    it('in the second and third commits of a task, one after the other', async () => {
      const project = await conflicted(
        `${edit('first')}\n${edit('first', 'other.txt')}`,
        ['echo 2 > 2.txt', edit('second'), edit('second', 'other.txt')]
          .map((step, at) => `${step}\ngit add -A\ngit commit -qm 'Step ${at + 1}'`)
          .join('\n'),
      );
      let view = project.view;
      for (const path of ['shared.txt', 'other.txt']) {
        assert.equal(view.halt.reason, 'conflict');
        assert.ok(!project.filesOn().includes('2.txt'), 'landing is all or nothing');
        const conflict = await project.review();
        assert.deepEqual(
          conflict.files.map((file) => file.path),
          [path],
        );
        await resolveFile(conflict, path, 'task');
        view = await project.resume();
      }
      assertSucceeded(view);
      assert.deepEqual(project.subjects(), ['Task 1: First', 'Step 1', 'Step 2', 'Step 3']);
    });
  });

  describe('has other ways out:', () => {
    const append = 'echo "$PLANLOOM_TASK_ID" >> shared.txt';
    const ways = {
      'running the task again': (project) => project.resume({ retry: ['2'] }),
      'adding depends_on': async (project) => {
        const plan = text(project.path('plan.md'));
        project.write({ 'plan.md': plan.replace('`b`\n', '`b`\n\n**depends_on:** Task 1\n') });
        const { conflicts, mismatched, changed } = await proposeResume(project.root);
        assert.deepEqual([conflicts, mismatched, Boolean(changed)], [[], [], true]);
        return project.resume();
      },
      'marking the pair sequential': (project) => {
        project.configure({ planloom: { sequential: [{ plan: 'plan.md', tasks: [1, 2] }] } });
        return project.resume();
      },
    };
    for (const [way, take] of Object.entries(ways)) {
      it(`${way}, with the first attempt saved`, async () => {
        const project = await conflicted(append, append);
        await project.review();
        const view = await take(project);
        assertSucceeded(view);
        assert.equal(project.show('shared.txt'), `${LINES}1\n2`);
        assert.equal(taskOf(view, 1).attempt, 1);
        const [{ ref }] = view.savedWork;
        project.git('merge-base', '--is-ancestor', taskOf(project.view, 2).tipSha, ref);
      });
    }

    it('merging the feature branch in the kept worktree, which lands as one commit', async () => {
      const project = await conflicted();
      const { worktree } = taskOf(project.view, 2);
      assert.throws(() => gitIn(worktree)('merge', 'feature/plan'));
      writeFileSync(join(worktree, 'shared.txt'), 'both\n');
      gitIn(worktree)('commit', '-qam', 'Merge');
      assertSucceeded(await project.resume());
      assert.equal(project.show('shared.txt'), 'both');
      assert.deepEqual(project.subjects(), ['Task 1: First', 'Task 2: Second']);
      assert.ok(!existsSync(worktree));
    });

    it('and says so when the kept worktree was deleted', async () => {
      const project = await conflicted(append, append);
      rmSync(taskOf(project.view, 2).worktree, { recursive: true });
      await assert.rejects(project.resume(), /is gone.*--retry 2/);
      assertSucceeded(await project.resume({ retry: ['2'] }));
    });
  });
});
