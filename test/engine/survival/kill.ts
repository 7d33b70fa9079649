import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, signalProcess } from '../../../src/engine/platform/process';
import { showRun } from '../../../src/engine/run/operations/runs';
import { assertExit, noProcessLeft } from '../../cli/support';
import { assertValidEvents } from '../../support/events';
import { seeded } from '../../support/random';
import { until } from '../../support/until';
import { NEVER_REACHED, PROJECTS } from './kill-projects';
import { linesOf, PLACES, RESUME, rigged, RUN, type Moment } from './rig';

const resultOf = (project) => ({
  tree: project.git('rev-parse', 'feature/plan^{tree}'),
  history: project.git('log', '--format=%s', 'feature/plan'),
  agentsRun: linesOf(join(project.trap, 'agents')).sort(),
  landed: project
    .events()
    .flatMap(({ event, task_id }) => (event === 'task.merged' ? task_id : []))
    .sort(),
  branches: project.git('for-each-ref', '--format=%(refname)', 'refs/heads'),
  worktrees: project.git('worktree', 'list').split('\n').length,
  status: project.git('status', '--porcelain'),
  locked: project.isLocked(),
});

const undisturbedRuns = new Map();

/** What a run that nobody kills comes to, and how many moments of each kind it has. */
async function undisturbed(name) {
  if (undisturbedRuns.has(name)) return undisturbedRuns.get(name);
  const project = rigged(PROJECTS[name]);
  assertExit(await project.engine(RUN), 0);
  const moments = {
    ...Object.fromEntries(PLACES.map((place) => [place, project.count(place)])),
    'after-git': project.count('before-git'),
    'after-event': project.events().length,
  };
  undisturbedRuns.set(name, { result: resultOf(project), moments });
  return undisturbedRuns.get(name);
}

const NAMES = Object.keys(PROJECTS);
/** Each project with each kind of moment. The first few have every kind, and every project. */
const TRIALS = NAMES.flatMap((_, round) =>
  PLACES.map((where, at) => ({ where, name: NAMES[(at + round) % NAMES.length] })),
).filter(({ where, name }) => NEVER_REACHED[name] !== where);

export const trialOf = (seed) => TRIALS[(seed - 1) % TRIALS.length];

/** Kills a run at the seed's moment, resumes it, and holds the end against an undisturbed run's. */
export async function killAndResume(seed) {
  const random = seeded(seed);
  const { name, where } = trialOf(seed);
  const { result, moments } = await undisturbed(name);
  assert.ok(moments[where] > 0, `The ${name} run is never ${where}.`);
  const momentAt = (place, share = 1): Moment => ({
    where: place,
    nth: random.int(1, Math.ceil(moments[place] * share)),
    git: random.pick(['goes-on', 'killed', 'hangs']),
    delayMs: random.int(0, 30),
  });

  for (let killed = false; !killed;) {
    const [project, moment] = [rigged(PROJECTS[name]), momentAt(where)];
    const first = await project.engine(RUN, moment);
    killed = first.signal === 'SIGKILL';
    await project.explaining(`Seed ${seed}, ${JSON.stringify(moment)}`, async () => {
      // Runs differ a little in length. One that ends before its moment does not count.
      if (!killed) return assertExit(first, 0);
      if (project.events().length > 0 && hasWorkLeft(project) && random.chance(0.25)) {
        await project.engine(RESUME, momentAt(random.pick(PLACES), 0.3));
      }
      if (hasWorkLeft(project)) await goOn(project);
      assertValidEvents(project.events());
      assert.deepEqual(resultOf(project), result);
    });
    project.remove();
  }
}

/**
 * Hangs up on a run at the seed's moment, and holds the end against an undisturbed run's. With an
 * even seed the successor is killed too, wherever it has got to, and the run is resumed.
 */
export async function hangUpAndWait(seed) {
  const random = seeded(seed);
  const { name, where } = trialOf(seed);
  const { result, moments } = await undisturbed(name);
  for (let handedOver = false; !handedOver;) {
    const project = rigged(PROJECTS[name]);
    const moment: Moment = {
      where,
      nth: random.int(1, moments[where]),
      git: random.pick(['goes-on', 'hangs']),
      signal: 'SIGHUP',
    };
    const first = await project.engine(RUN, moment);
    // A moment before the run's start, or after its end, leaves nothing to hand over.
    const lease = project.lease();
    handedOver = first.signal === 'SIGKILL' && lease !== null;
    await project.explaining(`Seed ${seed}, ${JSON.stringify(moment)}`, async () => {
      if (!handedOver) return;
      if (seed % 2 === 0) {
        const successor = lease.successor ?? lease.process;
        await sleep(random.int(0, 500));
        signalProcess(successor, 'SIGKILL');
        await until('the successor to die', () => !isAlive(successor));
        if (hasWorkLeft(project)) await goOn(project);
      } else assertExit(await project.cli('runs', 'wait'), 0);
      // A second driver would have repeated a `seq`, which reading the run refuses.
      assert.equal((await showRun(project.root)).status, 'succeeded');
      assertValidEvents(project.events());
      assert.deepEqual(resultOf(project), result);
      if (process.platform === 'linux') await noProcessLeft(project.trap);
    });
    project.remove();
  }
}

const hasWorkLeft = (project) =>
  project.events().at(-1)?.event !== 'run.succeeded' || project.isLocked();

/** As its user would: runs the plan again if nothing had begun, and confirms what is interrupted. */
async function goOn(project) {
  if (project.events().length === 0) return assertExit(await project.cli(...RUN), 0);
  // The whole repository shares this lock, so Planloom leaves a killed git's to the user.
  rmSync(project.path('.git', 'packed-refs.lock'), { force: true });
  const { tasks } = await showRun(project.root);
  const interrupted = tasks.filter(({ state }) => state === 'interrupted').map(({ id }) => id);
  const confirm = interrupted.length > 0 ? ['--confirm-interrupted-tasks', ...interrupted] : [];
  assertExit(await project.cli(...RESUME, ...confirm), 0);
}
