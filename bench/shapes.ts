import { times } from './figures';
import { eventsOfLastRun, lowerBound, repositoryWith, timeRun, type TimedTask } from './timed-run';

const SLOTS = 3;
const RUNS = 5;
const TARGET = 1.3;

const apart = (count: number, seconds: number): TimedTask[] =>
  Array.from({ length: count }, () => ({ seconds, needs: [] }));

const thenChain = (before: TimedTask[], count: number, seconds: number): TimedTask[] => [
  ...before,
  ...apart(count, seconds).map((task, at) => ({
    ...task,
    needs: at > 0 ? [before.length + at - 1] : [],
  })),
];

const SHAPES = {
  'Twelve independent 1 s tasks': apart(12, 1),
  'One 4 s task beside a chain of four 1 s tasks': thenChain(apart(1, 4), 4, 1),
  'Six independent 2 s tasks, then a chain of three': thenChain(apart(6, 2), 3, 2),
};

/** One run's wall time, and what of it fell before the first task and after the last agent. */
async function profile(tasks: TimedTask[]) {
  const { root } = repositoryWith(tasks);
  const began = Date.now();
  const wall = 1000 * (await timeRun(root, SLOTS));
  const events = await eventsOfLastRun(root);
  const starts = events.flatMap((e) => (e.event === 'task.started' ? Date.parse(e.ts) : []));
  const ends = events.flatMap((e) =>
    e.event === 'task.completed' ? Date.parse(e.agent_ended_at) : [],
  );
  return { wall, before: Math.min(...starts) - began, after: began + wall - Math.max(...ends) };
}

/** Prints the wall time of `planloom run` over the lower bound, for three shapes of plan. */
export async function benchShapes(): Promise<void> {
  const rows = {};
  for (const [name, tasks] of Object.entries(SHAPES)) {
    const runs = [];
    while (runs.length < RUNS) runs.push(await profile(tasks));
    const { wall, before, after } = runs.sort((a, b) => a.wall - b.wall)[RUNS >> 1];
    const bound = 1000 * lowerBound(tasks, SLOTS);
    rows[name] = {
      ratio: times(wall / bound),
      [`under ${times(TARGET)}`]: wall / bound < TARGET,
      'bound, ms': bound,
      'before, ms': Math.round(before),
      'between, ms': Math.round(wall - bound - before - after),
      'after, ms': Math.round(after),
    };
  }
  console.table(rows);
}
