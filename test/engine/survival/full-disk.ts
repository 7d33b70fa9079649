/** Run by full-disk.test.ts, in a mount namespace where the folder it names is a small disk. */
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { showRun } from '../../../src/engine/run/operations/runs';
import { nextSteps } from '../../../src/engine/run/view/next-steps';
import { assertExit, planOf, task, teamOf } from '../../cli/support';
import { assertValidEvents } from '../../support/events';
import { seeded } from '../../support/random';
import { assertKept } from './kept-work';
import { afterLanding, linesOf, rigged, RUN } from './rig';

const disk = process.argv[2];
const BALLAST = join(disk, 'ballast');

/** Each line is different in every attempt, and is listed outside the disk once it is written. */
const write = (id, part) => {
  const line = `echo "${id} ${part} $$"`;
  return `${line} >> ${id}.txt\n${line} >> "$TRAP/written"`;
};
const step = (id, needs, between = '') =>
  task(id, { needs, sh: [write(id, 'first'), between, write(id, 'second')].join('\n') });

const PLANS = [
  planOf(
    step(1, 'none', `${afterLanding(2)}\ngit add -A; git commit -qm Half`),
    step(2, 'none'),
    step(3, 'Task 2'),
  ),
  planOf(
    ...[step(1, undefined, afterLanding(2)), step(2), step(3)],
    teamOf([
      'id: a, tasks: [1], scope: [1.txt], isolation: in-process',
      'id: b, tasks: [2, 3], scope: [2.txt, 3.txt], isolation: in-process',
    ]),
  ),
];
const CONFIG = 'planloom:\n  agent: shell\n  killGraceMs: 500\n';
/** Either run makes more git calls than this. */
const GIT_CALLS = 55;

async function fillAndRecover(seed) {
  const random = seeded(seed);
  const files = { 'plan.md': PLANS[seed % PLANS.length], 'guardrail.config.yaml': CONFIG };
  const project = rigged(files, join(disk, 'repo'));
  const moment = {
    where: 'before-git',
    nth: random.int(10, GIT_CALLS),
    blow: `cat /dev/zero >"${BALLAST}"`,
  };
  const assertNoLoss = () => assertKept(project, linesOf(join(project.trap, 'written')));
  const goOn = async () => {
    if (project.events().length === 0) return project.cli(...RUN);
    const view = await showRun(project.root);
    if (view.status === 'succeeded') return { code: 0 };
    const { command } = nextSteps(view).find(({ command }) => command);
    return project.cli(...command.split(' ').slice(1));
  };

  const { code, stdout, stderr } = await project.engine(RUN, moment);
  await project.explaining(`Seed ${seed}, ${JSON.stringify(moment)}`, async () => {
    assert.ok(project.struckCall(), 'The disk was never filled.');
    const said = stdout || stderr;
    assert.ok(code === 0 || /disk that holds .* is full|ENOSPC/.test(said), said);
    // Only an agent that could not write has failed. One that finished need not run again.
    const written = linesOf(join(project.trap, 'written')).join();
    for (const { task_id } of project.events().filter(({ event }) => event === 'task.failed')) {
      assert.ok(!written.includes(`${task_id} second`), `Task ${task_id} had finished.`);
    }
    assertNoLoss();
    // Its user may not have made room yet.
    await goOn();
    assertNoLoss();

    rmSync(BALLAST);
    assertExit(await goOn(), 0);
    assertNoLoss();
    assertValidEvents(project.events());
    for (const id of ['1', '2', '3']) {
      // A task that was told to go on keeps what it had written. Any other starts clean.
      const wentOn = project.events().some((e) => e.event === 'task.told' && e.task_id === id);
      const lines = project.git('show', `feature/plan:${id}.txt`).split('\n');
      assert.match(lines.slice(wentOn ? -2 : 0).join('\n'), /^\d first (\d+)\n\d second \1$/);
    }
  });
  project.remove();
}

fillAndRecover(Number(process.argv[3])).catch(({ message }) => {
  console.error(message);
  process.exitCode = 1;
});
