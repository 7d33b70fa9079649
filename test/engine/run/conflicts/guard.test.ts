import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { readConflict, resolveFile } from '../../../../src/engine/run/operations/resolve';
import { assertExit } from '../../../cli/support';
import { planloom } from '../../../support/cli';
import { gitIn, writeFiles } from '../../../support/repo';
import { afterLanding, assertSucceeded, engineProject, planOf, task } from '../support';

const BASE = 'one\ntwo\nthree\n';
const DROPS = /still has the text from before either task in 1 place/;
const edit = (word, file) => `printf 'one\\n${word}\\nthree\\n' > ${file}`;

/** Task 2 changes each of `files` in a commit of its own, and Task 1 has changed them all. */
async function conflicted(...files) {
  const first = files.map((file) => edit('first', file));
  const second = files.map((file) => `${edit('second', file)}\ngit commit -qam ${file}`);
  const project = engineProject(
    planOf(
      task(1, { needs: 'none', files: ['Modify: `a`'], sh: first.join('\n') }),
      task(2, { files: ['Modify: `b`'], sh: [afterLanding(1), ...second].join('\n') }),
    ),
    { files: Object.fromEntries(files.map((file) => [file, BASE])) },
  );
  const { run } = await project.run();
  const review = () => readConflict(project.root, run, '2');
  const conflict = await review();
  const git = gitIn(conflict.worktree);
  function mark(file, text) {
    writeFiles(conflict.worktree, { [file]: text });
    git('add', '--all');
  }
  const goOn = () => git('-c', 'core.editor=true', 'rebase', '--continue');
  return { ...project, conflict, review, mark, goOn };
}

describe("a resolution that has neither task's edits", () => {
  it('is refused after git add, and after the rebase is finished by hand, until it is chosen', async () => {
    const project = await conflicted('menu');
    project.mark('menu', BASE);
    await assert.rejects(project.resume(), DROPS);
    const [{ resolved, dropped }] = (await project.review()).files;
    assert.deepEqual([resolved, dropped], [false, 1]);
    project.goOn();
    await assert.rejects(project.resume(), DROPS);
    const accepted = await planloom(['task', 'accept', '2'], { cwd: project.root });
    assert.match(accepted.stdout + accepted.stderr, DROPS);
    assert.equal(project.show('menu'), 'one\nfirst\nthree');
    assertExit(await planloom(['run', 'resume', '--drop-edits', '2'], { cwd: project.root }), 0);
    assert.equal(project.show('menu'), BASE.trim());
  });

  it('is refused in a file at which only a later commit stopped', async () => {
    const project = await conflicted('menu', 'sign');
    project.mark('menu', 'one\nboth\nthree\n');
    assert.throws(project.goOn);
    project.mark('sign', BASE);
    await assert.rejects(project.resume(), /sign still has the text/);
  });

  it('is chosen only for the text that the user was asked about', async () => {
    const project = await conflicted('menu');
    const { conflict } = project;
    writeFileSync(conflict.files[0].output, BASE);
    await assert.rejects(resolveFile(conflict, 'menu', 'edited'), DROPS);
    await resolveFile(conflict, 'menu', 'dropping-edits');
    project.mark('menu', `${BASE}four\n`);
    await assert.rejects(project.resume(), DROPS);
    project.mark('menu', BASE);
    assertSucceeded(await project.resume());
  });
});
