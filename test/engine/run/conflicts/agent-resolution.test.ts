import assert from 'node:assert/strict';
import { join } from 'node:path';
import { discardedSides } from '../../../../src/engine/run/conflicts/discarded-side';
import { readConflict, resolveFile } from '../../../../src/engine/run/operations/resolve';
import { scratchFolder, writeFiles } from '../../../support/repo';
import { byTurn, steerable } from '../conversation/support';
import { afterLanding, assertSucceeded, planOf, task, taskOf } from '../support';

describe('the sides that a resolution discards', () => {
  function discarded([base, landed, task, output], path = 'file.ts') {
    const folder = scratchFolder('sides');
    const file = { path, binary: path.endsWith('.png') };
    for (const [name, text] of Object.entries({ base, landed, task, output })) {
      file[name] = text === null ? null : join(folder, name);
      if (text !== null) writeFiles(folder, { [name]: text });
    }
    return discardedSides(file).join(' ');
  }
  const imports = ['', "import a from 'a';\n", "import b from 'b';\n"];
  const call = ['f(x)', 'f(x, left)', 'f(x, right)'];

  for (const [title, versions, expected, path] of [
    ['both lines kept', [...imports, imports[2] + imports[1]], ''],
    [
      'both kept, with CRLF and other quotes',
      [...imports, 'import a from "a"\r\nimport b from "b"\r\n'],
      '',
    ],
    ['only its own line kept', [...imports, imports[2]], 'landed'],
    ['only the landed line kept', [...imports, imports[1]], 'task'],
    ['both deleted', ['a\nb\n', 'a\nx\nb\n', 'a\ny\nb\n', 'a\n'], 'landed task'],
    ['the file deleted', [...call, null], 'landed task'],
    ['two edits combined in one line', [...call, 'f(x, left, right)'], ''],
    ['something else written', [...call, 'f(x, middle)'], 'landed task'],
    ['one of three landed lines dropped', ['', 'p\nq\nr\n', 'y\n', 'p\nr\ny\n'], 'landed'],
    ['one side holds the other', ['', 'p\n', 'p\nq\n', 'p\nq\n'], ''],
    [
      'a rename applied to a new call',
      ['old(1)\n', 'now(1)\n', 'old(1)\nold(2)\n', 'now(1)\nnow(2)\n'],
      '',
    ],
    ['a landed deletion undone', ['a\nx = 1\n', 'a\n', 'a\nx = 2\n', 'a\nx = 2\n'], 'landed'],
    ['an operator reverted', ['a + b', 'a - b', 'a + c', 'a + c'], 'landed'],
    ['a deleted file brought back', ['a', null, 'b', 'b'], 'landed'],
    ['a lockfile generated again', ['0', '1', '2', '3'], '', 'yarn.lock'],
    ['a lockfile left as it landed', ['0', '1', '2', '1'], 'task', 'yarn.lock'],
    ['a binary file left as it landed', ['0', '1', '2', '1'], 'task', 'logo.png'],
  ]) {
    it(`${title}: ${expected || 'none'}`, () => assert.equal(discarded(versions, path), expected));
  }
});

describe("an agent's resolution", () => {
  const EXAMPLE = '\n\n\n<<<<<<< ours\n=======\n>>>>>>> theirs\n';
  const write = (...lines) =>
    `{ printf '%s\\n' top ${lines.join(' ')} end; git show main:list | tail -n +3; } > new; mv new list`;

  async function resolvedWith(sh, rest = '') {
    const project = steerable(
      planOf(
        task(1, { needs: 'none', files: ['Modify: `a`'], sh: write('amber') }),
        task(2, {
          files: ['Modify: `b`'],
          sh: byTurn(`${afterLanding(1)}; ${write('violet')}`, sh),
        }),
      ),
      { files: { list: `top\nend\n${rest}` } },
    );
    await project.run();
    return { project, view: await project.steer({ kind: 'tell', task: '2', text: 'Resolve it' }) };
  }

  for (const [title, sh, cause] of [
    ['deletes both sides', write(), /discards/],
    ['keeps only its own side', write('violet'), /discards/],
    ['keeps only what landed', write('amber'), /discards/],
    ['leaves markers', 'true', /markers are left in list/],
  ]) {
    it(`that ${title} goes back to the user, who can use the merge editor`, async () => {
      const { project, view } = await resolvedWith(sh);
      assert.deepEqual([view.halt.reason, taskOf(view, 2).state], ['conflict', 'conflict']);
      assert.match(taskOf(view, 2).error, cause);
      assert.equal(project.show('list'), 'top\namber\nend');
      const conflict = await readConflict(project.root, view.run, '2');
      writeFiles(conflict.worktree, { list: 'top\namber\nviolet\nend\n' });
      await resolveFile(conflict, 'list', 'edited');
      assertSucceeded(await project.resume());
      assert.equal(project.show('list'), 'top\namber\nviolet\nend');
    });
  }

  it('that discards a side does not land by being accepted unfinished', async () => {
    const { project } = await resolvedWith(`${write('violet')}; exit 1`);
    const view = await project.steer({ kind: 'accept', task: '2' });
    assert.match(taskOf(view, 2).error, /discards/);
    assert.equal(project.show('list'), 'top\namber\nend');
  });

  it('that is correct lands, even in a file with example markers', async () => {
    const { project, view } = await resolvedWith(write('amber', 'violet'), EXAMPLE);
    assertSucceeded(view);
    assert.equal(project.show('list'), `top\namber\nviolet\nend\n${EXAMPLE}`.trim());
  });
});
