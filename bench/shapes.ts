import { medianOf, times } from './figures';
import { lowerBound, repositoryWith, timeRun, type TimedTask } from './timed-run';

const SLOTS = 3;
const RUNS = 5;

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

/** Prints the wall time of `planloom run` over the lower bound, for three shapes of plan. */
export async function benchShapes(): Promise<void> {
  const rows = {};
  for (const [name, tasks] of Object.entries(SHAPES)) {
    const wall = await medianOf(RUNS, () => timeRun(repositoryWith(tasks).root, SLOTS));
    const bound = lowerBound(tasks, SLOTS);
    rows[name] = { 'wall, s': wall.toFixed(2), 'bound, s': bound, ratio: times(wall / bound) };
  }
  console.table(rows);
}
