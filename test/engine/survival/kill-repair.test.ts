import assert from 'node:assert/strict';
import { join } from 'node:path';
import { assertExit, planOf, task } from '../../cli/support';
import { assertValidEvents } from '../../support/events';
import { writeFiles } from '../../support/repo';
import { byTurn, say } from '../run/conversation/support';
import { linesOf, RESUME, rigged, RUN, strike } from './rig';

const MARK = 'echo $PLANLOOM_TASK_ID >> "$TRAP/agents"';
const afterEvent = (event, id) =>
  `until grep -qs '"${event}","task_id":"${id}"' "$STATES/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;

const AFTER_RESUME = `until grep -qs '"run.resumed"' "$STATES/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;

const MOMENTS = [
  'base',
  'needs',
  'rebase',
  'conflict',
  'second-verify',
  'repair',
  'group',
  'final-review',
  'follow-up',
];

const step = (id, needs, ...turns) => task(id, { needs, sh: `${MARK}\n${byTurn(...turns)}` });

/**
 * Task 1 names a dependency. Task 3 conflicts with it. Task 4 lands with task 5, which fails verify
 * once. The final review sends a finding to task 2.
 */
const FILES = {
  'plan.md': planOf(
    step(
      1,
      'none',
      `${AFTER_RESUME}; echo one > both; ${say({ task_status: 'blocked', needs: ['2'] })}`,
      'cp 2.txt 1.txt',
    ),
    step(
      2,
      'none',
      `${afterEvent('task.told', 1)}; ${strike('needs')}; echo stub > 2.txt`,
      `${strike('follow-up')}; echo whole > 2.txt`,
    ),
    step(
      3,
      'none',
      `${afterEvent('task.merged', 1)}; echo three | tee 3.txt > both`,
      `${strike('conflict')}; printf 'one\\nthree\\n' > both`,
    ),
    step(4, 'Task 3\n\n**lands_with:** Task 5', 'touch 4.txt'),
    step(
      5,
      'Task 4',
      `${strike('group')}; echo broken > 5.txt`,
      `${strike('repair')}; echo fixed > 5.txt`,
    ),
  ),
  'guardrail.config.yaml': JSON.stringify({
    planloom: {
      agent: 'shell',
      repair: true,
      // In task 1's worktree, setup sees 2.txt only in the middle of its rebase.
      setup: `case $PWD in */1) [ ! -e 2.txt ] || ${strike('rebase')};; esac`,
      verify: [
        `[ $PLANLOOM_TASK_ID != _base ] || ${strike('base')}`,
        `if grep -qs broken 5.txt; then [ ! -e "$TRAP/failed" ] || ${strike('second-verify')}; touch "$TRAP/failed"; exit 1; fi`,
        '[ ! -e 4.txt ] || [ -e 5.txt ]',
      ].join('; '),
      review: { agent: 'judge', final: true, tasks: false },
      agents: {
        judge: {
          command: [
            'sh',
            '-c',
            `${strike('final-review')}; if grep -q stub 2.txt; then ${say({ verdict: 'changes', findings: [{ file: '2.txt', message: 'A stub' }] })}; else ${say({ verdict: 'pass' })}; fi`,
          ],
        },
      },
    },
  }),
};

describe('a run that repairs itself, whose engine is killed (POSIX)', function () {
  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  it(`needs no choice at a resume, and pays for no turn twice, when killed in ${MOMENTS.join(', ')}`, async () => {
    const project = rigged(FILES);
    writeFiles(project.trap, Object.fromEntries(MOMENTS.map((moment) => [`kill-${moment}`, ''])));
    let [result, kills] = [await project.cli(...RUN), 0];
    for (; result.signal === 'SIGKILL'; kills++) result = await project.cli(...RESUME);
    await project.explaining('At the end', async () => {
      assertExit(result, 0);
      assertValidEvents(project.events());
      assert.equal(kills, MOMENTS.length);
      assert.equal(linesOf(join(project.trap, 'agents')).sort().join(''), '112233455');
      assert.deepEqual(
        ['1.txt', '2.txt', 'both', '5.txt'].map((file) =>
          project.git('show', `feature/plan:${file}`),
        ),
        ['stub', 'whole', 'one\nthree', 'fixed'],
      );
    });
  });

  it('adopts a final review that is still running, and does not pay for another', async () => {
    const sh = `echo >> "$TRAP/reviews"; ${strike('final-review')}; ${AFTER_RESUME}; ${say({ verdict: 'pass' })}`;
    const project = rigged({
      'plan.md': planOf(task(1)),
      'guardrail.config.yaml': JSON.stringify({
        planloom: {
          agent: 'shell',
          review: { agent: 'judge', final: true, tasks: false },
          agents: { judge: { command: ['sh', '-c', sh] } },
        },
      }),
    });
    writeFiles(project.trap, { 'kill-final-review': '' });
    assert.equal((await project.cli(...RUN)).signal, 'SIGKILL');
    assertExit(await project.cli(...RESUME), 0);
    const reviews = project.events().filter(({ event }) => event === 'run.reviewed');
    assert.deepEqual(
      reviews.map(({ verdict }) => verdict),
      ['pass'],
    );
    assert.equal(project.count('reviews'), 1);
  });
});
