import assert from 'node:assert/strict';
import { teamOf } from '../../../cli/support';
import {
  afterLanding,
  assertSucceeded,
  awaitSignal,
  giveSignal,
  planOf,
  statesOf,
  task,
} from '../support';
import { ask, byTurn, steerable } from './support';

const files = { 'a/old.txt': 'old\n', 'b/old.txt': 'old\n' };
const inFolder = (id, folder, sh) => task(id, { files: [`Modify: \`${folder}/\``], sh });
const tell = (id) => ({ kind: 'tell', task: id, text: 'Go on' });

/** Task 1 is in the shared worktree, and task 2, in its own, writes into the scope of task 1. */
const trespassed = (first, planloom = {}) =>
  steerable(
    planOf(
      inFolder(1, 'a', first),
      inFolder(2, 'b', `${awaitSignal('begun')}; echo two | tee a/old.txt a/two.txt > b/old.txt`),
      teamOf([
        'id: a, scope: [a/], isolation: in-process',
        'id: b, scope: [b/], isolation: worktree',
      ]),
    ),
    { files, planloom },
  );

describe('a further turn in the shared worktree', () => {
  it('undoes nothing that has landed in its scope meanwhile', async () => {
    const project = trespassed(
      byTurn(`${giveSignal('begun')}; ${ask('Which?')}`, 'cp b/old.txt a/one.txt'),
    );
    assert.deepEqual(statesOf(await project.run()), { 1: 'waiting', 2: 'merged' });
    assertSucceeded(await project.steer(tell('1')));
    assert.deepEqual(
      ['old', 'two', 'one'].map((name) => project.show(`a/${name}.txt`)),
      ['two', 'two', 'two'],
    );
  });

  it('goes on from the combined files that verify failed on', async () => {
    const project = trespassed(
      byTurn(
        `${giveSignal('begun')}; ${afterLanding(2)}; echo bad > a/one.txt`,
        'cp a/two.txt a/one.txt',
      ),
      { verify: '! grep -qs bad a/one.txt', retries: 1 },
    );
    assertSucceeded(await project.run());
    assert.deepEqual([project.show('a/old.txt'), project.show('a/one.txt')], ['two', 'two']);
  });

  it("lands nothing of a later task's with a follow-up", async () => {
    const project = steerable(
      planOf(
        inFolder(1, 'a', 'echo $PLANLOOM_TURN >> a/one.txt'),
        inFolder(
          2,
          'a',
          byTurn(`echo half > a/two.txt; ${ask('Which?')}`, 'echo rest >> a/two.txt'),
        ),
        inFolder(3, 'b', 'echo three > b/old.txt'),
        teamOf(['a', 'b'].map((id) => `id: ${id}, scope: [${id}/], isolation: in-process`)),
      ),
      { files },
    );
    await project.run();
    assert.deepEqual(statesOf(await project.steer(tell('1'))), {
      1: 'merged',
      2: 'waiting',
      3: 'merged',
    });
    assert.ok(!project.filesOn().includes('a/two.txt'));
    assertSucceeded(await project.steer(tell('2')));
    assert.deepEqual(
      [project.show('a/one.txt'), project.show('a/two.txt')],
      ['1\n2', 'half\nrest'],
    );
  });
});
