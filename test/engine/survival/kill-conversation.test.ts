import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { showRun } from '../../../src/engine/run/operations/runs';
import { assertExit, planOf, task } from '../../cli/support';
import { assertValidEvents } from '../../support/events';
import { writeFiles } from '../../support/repo';
import { ask, byTurn, say } from '../run/conversation/support';
import { linesOf, RESUME, rigged, RUN, strike } from './rig';

const mark = (kind) => `echo ${kind} $PLANLOOM_TASK_ID >> "$TRAP/agents"`;

const JUDGE = `${mark('review')}; ${strike('review')}
if grep -q stub 1.txt; then ${say({ verdict: 'changes', findings: [{ message: 'A stub' }] })}; else ${say({ verdict: 'pass' })}; fi`;

/** Task 1 asks, is answered, and is sent back by its review. Task 2 starts early on it. */
const FILES = {
  'plan.md': planOf(
    task(1, {
      sh: `${mark('turn')}\n${byTurn(`${strike('question')}; ${ask('Which?')}`, `${strike('answer')}; echo stub > 1.txt`, 'echo whole > 1.txt')}`,
    }),
    task(2, { sh: `${mark('turn')}; ${strike('early')}; echo 2 >> 2.txt` }),
  ),
  'guardrail.config.yaml': JSON.stringify({
    planloom: {
      agent: 'shell',
      review: { agent: 'judge' },
      agents: {
        judge: {
          command: [
            'sh',
            '-c',
            `[ $PLANLOOM_TASK_ID = 1 ] || exec ${say({ verdict: 'pass' })}; ${JUDGE}`,
          ],
        },
      },
      verify: `[ $PLANLOOM_TASK_ID = _base ] || ${strike('verify')}`,
      verifySlots: 2,
      startEarly: true,
    },
  }),
};

describe('a conversation whose engine is killed (POSIX)', function () {
  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  for (const moments of [['question', 'answer', 'review'], ['verify'], ['early']]) {
    it(`pays for no turn or review twice, when killed in ${moments.join(', ')}`, async () => {
      const project = rigged(FILES);
      writeFiles(project.trap, Object.fromEntries(moments.map((moment) => [`kill-${moment}`, ''])));
      let [result, kills] = [await project.cli(...RUN), 0];
      for (let life = 0; result.code !== 0 && life <= moments.length; life++) {
        if (result.signal === 'SIGKILL') kills += 1;
        const { tasks } = await showRun(project.root);
        if (tasks[0].waiting) {
          // As after a reboot: nothing is left but the log and the worktree.
          rmSync(
            project.path('.claude', 'run-state', project.events()[0].runId, 'logs', '1_agent-1'),
            { recursive: true },
          );
          assert.equal((await showRun(project.root)).tasks[0].waiting.message, 'Which?');
        }
        result = await project.cli(...(tasks[0].waiting ? ['task', 'tell', '1', 'That'] : RESUME));
      }
      await project.explaining('At the end', async () => {
        assertExit(result, 0);
        assertValidEvents(project.events());
        assert.equal(kills, moments.length);
        const paid = ['review 1', 'review 1', 'turn 1', 'turn 1', 'turn 1', 'turn 2'];
        assert.deepEqual(linesOf(join(project.trap, 'agents')).sort(), paid);
        assert.deepEqual(
          ['1.txt', '2.txt'].map((file) => project.git('show', `feature/plan:${file}`)),
          ['whole', '2'],
        );
      });
    });
  }
});
