import { join } from 'node:path';
import { scratchFolder } from '../test/support/repo';
import { median, times } from './figures';
import { eventsOfLastRun, repositoryWith, timeRun } from './timed-run';

const TASKS = 24;
const FILES = 20_000;
const ROUNDS = 7;
const TARGET = 0.5;

/** Prints what a task that does nothing costs in a large repository, over a plain worktree. */
export async function benchOverhead(): Promise<void> {
  const tasks = Array.from({ length: TASKS }, () => ({ seconds: 0, needs: [] }));
  const { root, git } = repositoryWith(tasks, FILES);
  git('gc', '--quiet');
  const timePlain = () => {
    const folder = join(scratchFolder(), 'plain');
    const start = performance.now();
    git('worktree', 'add', '--quiet', '--detach', folder);
    git('worktree', 'remove', folder);
    return performance.now() - start;
  };
  const rows = {};
  for (const slots of [3, 1]) {
    const [plain, each, untilDone] = [[], [], []];
    // In turns, so that both meet the disk in the same state.
    for (let round = 0; round < ROUNDS; round++) {
      plain.push(timePlain());
      const wall = 1000 * (await timeRun(root, slots));
      // Only the worktrees' removal lies between the last two events.
      const [ticked, ended] = (await eventsOfLastRun(root))
        .slice(-2)
        .map(({ ts }) => Date.parse(ts));
      each.push(wall / TASKS);
      untilDone.push((wall - (ended - ticked)) / TASKS);
    }
    rows[`${slots} at a time`] = {
      'each task, ms': Math.round(median(each)),
      'worktree add and remove, ms': Math.round(median(plain)),
      ratio: times(median(each) / median(plain)),
      [`under ${times(TARGET)}`]: median(each) / median(plain) < TARGET,
      fastest: times(Math.min(...each) / median(plain)),
      slowest: times(Math.max(...each) / median(plain)),
      'less the last clean-up': times(median(untilDone) / median(plain)),
    };
  }
  console.table(rows);
}
