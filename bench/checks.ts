import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobsFolder } from '../src/engine/run/storage/paths';
import { findRun } from '../src/engine/run/storage/runs';
import { hasCorpus } from '../test/support/corpus';
import { seeded } from '../test/support/random';
import { scratchFolder } from '../test/support/repo';
import { corpusGraphs } from './corpus-graphs';
import { median, medianOf, times } from './figures';
import { eventsOfLastRun, lowerBound, repositoryWith, timeRun, type TimedTask } from './timed-run';

const SLOTS = 4;
const GRAPHS = 20;
const LEAST_TASKS = 6;
/** The runs mostly sleep, so several share the machine. That can only add to a wall time. */
const AT_ONCE = { passing: 2, failingPairs: 4 };

interface Checks {
  /** Seconds, for each task. */
  verify: (task: TimedTask) => number;
  review?: (task: TimedTask) => number;
  /** Names of checks that fail the first time, such as `verify-3`. */
  failing?: string[];
  slots: number;
}

/** A check sleeps for the time in its file. One that has a `.fail` file fails, and removes that. */
const check = (folder: string, kind: string, fail: string, pass: string) =>
  `f="${folder}/${kind}-$PLANLOOM_TASK_ID"; sleep "$(cat "$f")"; if rm "$f.fail" 2>/dev/null; then ${fail}; else ${pass}; fi`;

async function runWith(
  tasks: TimedTask[],
  { verify, review, failing = [], slots }: Checks,
  isOn: boolean,
) {
  const folder = scratchFolder('checks');
  tasks.forEach((task, at) => {
    writeFileSync(join(folder, `verify-${at + 1}`), String(verify(task)));
    if (review) writeFileSync(join(folder, `review-${at + 1}`), String(review(task)));
  });
  for (const name of failing) writeFileSync(join(folder, `${name}.fail`), '');
  const changes = `echo '{"verdict":"changes","findings":[{"message":"Mend it"}]}'`;
  const judge = check(folder, 'review', changes, `echo '{"verdict":"pass"}'`);
  const planloom = {
    verify: check(folder, 'verify', 'false', 'true'),
    retries: 1,
    ...(review && {
      review: { agent: 'judge' },
      agents: { judge: { command: ['sh', '-c', judge] } },
    }),
    ...(isOn && { verifySlots: slots, startEarly: true }),
  };
  const { root, write } = repositoryWith(tasks);
  write({ 'guardrail.config.yaml': JSON.stringify({ planloom }) });
  const seconds = await timeRun(root, slots);
  const logs = readdirSync(jobsFolder((await findRun(root)).folder));
  const verifies = logs.filter((name) => name.includes('_verify-')).length;
  return { seconds, verifies, events: await eventsOfLastRun(root) };
}

const sixSeconds = (needs: number[]): TimedTask => ({ seconds: 6, needs });

const SHAPES = {
  'Six independent tasks': { tasks: Array.from({ length: 6 }, () => sixSeconds([])), slots: 6 },
  'A chain of four': { tasks: [[], [0], [1], [2]].map(sixSeconds), slots: 3 },
};

async function benchShapesWithVerify(): Promise<void> {
  const rows = {};
  for (const [name, { tasks, slots }] of Object.entries(SHAPES)) {
    const bound = lowerBound(tasks, slots) + 3;
    const seconds = async (isOn: boolean) =>
      (await runWith(tasks, { verify: () => 3, slots }, isOn)).seconds;
    const ratio = async (isOn: boolean) => times((await medianOf(3, () => seconds(isOn))) / bound);
    rows[name] = { 'both on (target 1.15x)': await ratio(true), 'both off': await ratio(false) };
  }
  console.table(rows);
}

const CHECKS = {
  verify: ({ seconds }) => seconds / 4,
  review: ({ seconds }) => seconds / 2,
  slots: SLOTS,
};

async function measurePassing(tasks: TimedTask[]) {
  const { seconds } = await runWith(tasks, CHECKS, true);
  const work = tasks.reduce((sum, task) => sum + task.seconds, 0);
  return {
    overBound: seconds / (lowerBound(tasks, SLOTS) + work / tasks.length / 2),
    overSerial: (work * 1.75) / seconds,
  };
}

async function measureFailing(tasks: TimedTask[], seed: number) {
  const random = seeded(seed);
  const failing = tasks.flatMap((_, at) =>
    ['verify', 'review'].flatMap((kind) => (random.chance(0.2) ? `${kind}-${at + 1}` : [])),
  );
  const [on, off] = await Promise.all(
    [true, false].map((isOn) => runWith(tasks, { ...CHECKS, failing }, isOn)),
  );
  const count = ({ events }, name: string, cause?: string) =>
    events.filter((event) => event.event === name && event.cause === cause).length;
  return {
    onOverOff: off.seconds / on.seconds,
    wastedTurns: count(on, 'task.told', 'rebase'),
    turns: count(on, 'task.started'),
    extraVerifies: on.verifies - off.verifies,
    verifies: on.verifies,
  };
}

/** The largest graphs start first, so that none is left to run alone at the end. */
async function measureAll(graphs: TimedTask[][], atOnce: number, measure) {
  const left = [...graphs.entries()].sort(([, a], [, b]) => b.length - a.length);
  const results = [];
  const worker = async () => {
    for (let next; (next = left.shift());) results.push(await measure(next[1], next[0] + 1));
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return results;
}

const sample = () => corpusGraphs(GRAPHS, ({ length }) => length >= LEAST_TASKS);

function spread(results, key: string) {
  const values = results.map((result) => result[key]);
  return {
    median: times(median(values)),
    least: times(Math.min(...values)),
    most: times(Math.max(...values)),
  };
}

/** Prints what `verifySlots` and `startEarly` hide of the checks. */
export async function benchChecks(): Promise<void> {
  await benchShapesWithVerify();
  if (!hasCorpus) return console.log('The graphs need the plan corpus in ../shared/corpus.');
  const passing = await measureAll(sample(), AT_ONCE.passing, measurePassing);
  console.table({
    'Over the bound plus one review (target 1.10x)': spread(passing, 'overBound'),
    'Faster than one task at a time (target 2x)': spread(passing, 'overSerial'),
  });
}

/** Prints what the two settings gain and waste when one check in five fails once. */
export async function benchFailingChecks(): Promise<void> {
  const failing = await measureAll(sample(), AT_ONCE.failingPairs, measureFailing);
  console.table({ 'With failing checks, faster than both off': spread(failing, 'onOverOff') });
  const sum = (key: string) => failing.reduce((total, result) => total + result[key], 0);
  console.log(
    `With failing checks, wasted: ${sum('wastedTurns')} of ${sum('turns')} turns, and ${sum('extraVerifies')} of ${sum('verifies')} runs of verify.`,
  );
}
