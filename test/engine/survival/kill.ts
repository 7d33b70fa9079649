import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { showRun } from '../../../src/engine/run/runs';
import { readLog } from '../../../src/engine/store/log';
import { assertExit } from '../../cli/support';
import { planloom, startPlanloom } from '../../support/cli';
import { assertValidEvents } from '../../support/events';
import { seeded } from '../../support/random';
import { scratchFolder, scratchRepo, writeFiles } from '../../support/repo';
import { PROJECTS } from './kill-projects';

const WRAPPER = join(__dirname, 'git-wrapper.sh');
const PLACES = ['in-cherry-pick', 'before-git', 'after-git', 'after-event'] as const;
const RUN = ['run', 'plan.md', '--yes'];
const RESUME = ['run', 'resume'];

interface Moment {
  where: (typeof PLACES)[number] | 'nowhere';
  nth?: number;
  /** What becomes of the git process that the engine was waiting for. */
  git?: 'goes-on' | 'killed' | 'hangs';
  delayMs?: number;
}

const linesOf = (file) =>
  existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];

/** A repository whose engine can be killed from outside: by a wrapper around git, or on an event. */
function rigged(name) {
  const repo = scratchRepo(PROJECTS[name]);
  const trap = scratchFolder('trap');
  symlinkSync(WRAPPER, join(trap, 'git'));
  const disarm = () => writeFiles(trap, { plan: 'where=nowhere\n' });
  disarm();
  // Git puts its own folder first on a filter's PATH.
  repo.git('config', 'filter.trap.smudge', '"$TRAP/git" --smudge');
  const REAL_GIT = execSync('command -v git', { encoding: 'utf8' }).trim();
  const env = { TRAP: trap, REAL_GIT, PATH: `${trap}${delimiter}${process.env.PATH}` };
  const states = repo.path('.claude', 'run-state');
  const events = () =>
    (existsSync(states) ? readdirSync(states) : [])
      .filter((entry) => !entry.includes('.'))
      .flatMap((run) => readLog(join(states, run, 'events.ndjson')));

  async function engine(args, { where, nth = 0, git = 'goes-on', delayMs = 0 }: Moment) {
    for (const entry of ['struck', ...PLACES]) {
      rmSync(join(trap, entry), { recursive: true, force: true });
    }
    const earlier = events().length;
    const { child, finished } = startPlanloom(args, { cwd: repo.root, env });
    writeFiles(trap, { plan: `engine=${child.pid} where=${where} nth=${nth} git=${git}\n` });
    if (where === 'after-event') {
      while (child.exitCode === null && events().length < earlier + nth) await sleep(5);
      await sleep(delayMs);
      child.kill('SIGKILL');
    }
    const result = await finished;
    // What outlives this engine must not strike at the next.
    disarm();
    return result;
  }

  const result = () => ({
    tree: repo.git('rev-parse', 'feature/plan^{tree}'),
    history: repo.git('log', '--format=%s', 'feature/plan'),
    agentsRun: linesOf(join(trap, 'agents')).sort(),
    landed: events()
      .flatMap(({ event, task_id }) => (event === 'task.merged' ? task_id : []))
      .sort(),
    branches: repo.git('for-each-ref', '--format=%(refname)', 'refs/heads'),
    worktrees: repo.git('worktree', 'list').split('\n').length,
    status: repo.git('status', '--porcelain'),
    locked: existsSync(join(states, 'repo.lock')),
  });
  return {
    root: repo.root,
    engine,
    events,
    result,
    cli: (args) => planloom(args, { cwd: repo.root, env }),
    count: (place) => linesOf(join(trap, place)).length,
    struckCall: () => linesOf(join(trap, 'struck', 'call')).join(),
    remove: () => [trap, repo.root].forEach((path) => rmSync(path, { recursive: true })),
  };
}

const undisturbedRuns = new Map();

/** What a run that nobody kills comes to, and how many moments of each kind it has. */
async function undisturbed(name) {
  if (undisturbedRuns.has(name)) return undisturbedRuns.get(name);
  const project = rigged(name);
  assertExit(await project.engine(RUN, { where: 'nowhere' }), 0);
  const moments = {
    'in-cherry-pick': project.count('in-cherry-pick'),
    'before-git': project.count('before-git'),
    'after-git': project.count('before-git'),
    'after-event': project.events().length,
  };
  assert.ok(moments['in-cherry-pick'] > 0, `No cherry-pick wrote a file in the ${name} run.`);
  undisturbedRuns.set(name, { result: project.result(), moments });
  return undisturbedRuns.get(name);
}

/** Any sixteen seeds in a row pair each project with each kind of moment. */
export function trialOf(seed) {
  const names = Object.keys(PROJECTS);
  const where = PLACES[seed % PLACES.length];
  return { where, name: names[(seed + Math.floor(seed / PLACES.length)) % names.length] };
}

/** Kills a run at the seed's moment, resumes it, and holds the end against an undisturbed run's. */
export async function killAndResume(seed) {
  const random = seeded(seed);
  const { name, where } = trialOf(seed);
  const { result, moments } = await undisturbed(name);
  const momentAt = (place, share = 1): Moment => ({
    where: place,
    nth: random.int(1, Math.ceil(moments[place] * share)),
    git: random.pick(['goes-on', 'killed', 'hangs']),
    delayMs: random.int(0, 30),
  });

  for (;;) {
    const [project, moment] = [rigged(name), momentAt(where)];
    const first = await project.engine(RUN, moment);
    // Runs differ a little in length. One that ends before its moment does not count.
    if (first.signal !== 'SIGKILL') {
      assertExit(first, 0);
      project.remove();
      continue;
    }
    if (where === 'in-cherry-pick') assert.match(project.struckCall(), / cherry-pick /);
    const last = project.events().at(-1)?.event;
    const story = `${JSON.stringify(moment)} after ${last} ${project.struckCall().replace(/ -c \S+/g, '')}`;
    try {
      const hasWorkLeft = () => {
        const ended = project.events().at(-1)?.event === 'run.succeeded';
        return !ended || project.result().locked;
      };
      if (last) await showRun(project.root);
      if (last && hasWorkLeft() && random.chance(0.25)) {
        await project.engine(RESUME, momentAt(random.pick(PLACES), 0.3));
      }
      if (hasWorkLeft()) await goOn(project, last);
      assertValidEvents(project.events());
      assert.deepEqual(project.result(), result);
    } catch (error) {
      const log = project
        .events()
        .map(({ event, task_id = '', message = '' }) => [event, task_id, message].join(' ').trim());
      error.message = `Seed ${seed}, ${name}, ${story}\n${log.join(', ')}\n${error.message}`;
      throw error;
    }
    project.remove();
    return;
  }
}

/** As its user would: runs the plan again if nothing had begun, and confirms what is interrupted. */
async function goOn(project, hadBegun) {
  if (!hadBegun) return assertExit(await project.cli(RUN), 0);
  const { tasks } = await showRun(project.root);
  const interrupted = tasks.filter(({ state }) => state === 'interrupted').map(({ id }) => id);
  const confirm = interrupted.length > 0 ? ['--confirm-interrupted-tasks', ...interrupted] : [];
  assertExit(await project.cli([...RESUME, ...confirm]), 0);
}
