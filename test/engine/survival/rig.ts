import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLog } from '../../../src/engine/run/storage/log';
import { readOwnerFile } from '../../../src/engine/run/storage/owner-file';
import { planloom, startPlanloom } from '../../support/cli';
import { scratchFolder, scratchRepo, writeFiles } from '../../support/repo';

const WRAPPER = join(__dirname, 'git-wrapper.sh');

export const PLACES = [
  ...['in-cherry-pick', 'in-fast-import', 'in-update-ref', 'in-checkout'],
  ...['before-git', 'after-git', 'after-event'],
];
export const RUN = ['run', 'plan.md', '--yes'];
export const RESUME = ['run', 'resume'];

export interface Moment {
  /** One of `PLACES`. Without it, nothing strikes. */
  where?: string;
  nth?: number;
  /** A shell pattern for the git calls that count. */
  only?: string;
  /** What becomes of the git process that the engine was waiting for. */
  git?: 'goes-on' | 'killed' | 'hangs';
  delayMs?: number;
  /** What the engine is sent. */
  signal?: 'SIGKILL' | 'SIGHUP';
  /** A command to run in place of killing the engine. */
  blow?: string;
}

export const linesOf = (file) =>
  existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];

/** Shell for a rigged task, which waits until another has landed, or the test is over. */
export const afterLanding = (id) =>
  `until grep -qs '"task.merged","task_id":"${id}".*]}$' "$STATES/$PLANLOOM_RUN_ID/events.ndjson" || [ ! -d "$TRAP" ]; do sleep 0.05; done`;

/** A repository whose engine can be struck from outside: by a wrapper around git, or on an event. */
export function rigged(files, root = undefined) {
  const repo = scratchRepo({ '.gitattributes': '*.txt filter=trap\n', ...files }, root);
  const trap = scratchFolder('trap');
  mkdirSync(join(trap, 'hooks'));
  for (const link of ['git', 'hooks/reference-transaction']) symlinkSync(WRAPPER, join(trap, link));
  const disarm = () => writeFiles(trap, { plan: 'where=nowhere only=none\n' });
  disarm();
  // Git puts its own folder first on a filter's PATH.
  repo.git('config', 'filter.trap.smudge', '"$TRAP/git" --smudge');
  const states = repo.path('.claude', 'run-state');
  const env = {
    TRAP: trap,
    STATES: states,
    REAL_GIT: execSync('command -v git', { encoding: 'utf8' }).trim(),
    PATH: `${trap}${delimiter}${process.env.PATH}`,
  };
  const events = () =>
    (existsSync(states) ? readdirSync(states) : [])
      .filter((entry) => !entry.includes('.'))
      .flatMap((run) => readLog(join(states, run, 'events.ndjson')));

  async function engine(args, moment: Moment = {}) {
    const { where, nth = 1, only = '*', git = 'goes-on', delayMs = 0 } = moment;
    for (const entry of ['struck', ...PLACES]) {
      rmSync(join(trap, entry), { recursive: true, force: true });
    }
    const earlier = events().length;
    const { child, finished } = startPlanloom(args, { cwd: repo.root, env });
    const { signal = 'SIGKILL', blow = `kill -${signal.slice(3)} ${child.pid}` } = moment;
    const plan = `where=${where} nth=${nth} only='${only}' git=${git} blow='${blow}'\n`;
    writeFiles(trap, { plan });
    if (where === 'after-event') {
      while (child.exitCode === null && events().length < earlier + nth) await sleep(5);
      await sleep(delayMs);
      child.kill(signal);
    }
    const result = await finished;
    // What outlives this engine must not strike at the next.
    disarm();
    return result;
  }

  const struckCall = () =>
    linesOf(join(trap, 'struck', 'call'))
      .join()
      .replace(/ -c \S+/g, '');
  const log = () =>
    events().map(({ event, task_id = '', message = '', error_message = '' }) =>
      [event, task_id, message + error_message].join(' ').trim(),
    );
  return {
    ...repo,
    trap,
    engine,
    events,
    struckCall,
    cli: (...args) => planloom(args, { cwd: repo.root, env }),
    count: (place) => linesOf(join(trap, place)).length,
    lease: () => readOwnerFile(join(states, 'repo.lock'))?.owner ?? null,
    isLocked: () => existsSync(join(states, 'repo.lock')),

    /** Tells, with a failure of `check`, what was struck and what the log holds. */
    async explaining(title, check) {
      const story = `${title} after ${log().at(-1)} ${struckCall()}`;
      try {
        await check();
      } catch (error) {
        error.message = `${story}\n${log().join(', ')}\n${error.message}`;
        throw error;
      }
    },
    remove: () => [trap, repo.root].forEach((path) => rmSync(path, { recursive: true })),
  };
}

/** The seeds that a variable names, as a range or as one. */
export function seedsIn(range) {
  const [first, last = first] = range.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, at) => first + at);
}

/** Kills the engine once, from inside the job that it is waiting for. */
export const strike = (moment) =>
  `if rm "$TRAP/kill-${moment}" 2>/dev/null; then kill -KILL $(sed 's/.*"pid":\\([0-9]*\\).*/\\1/' "$STATES/repo.lock"); fi`;
