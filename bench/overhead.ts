import { join } from 'node:path';
import { scratchFolder } from '../test/support/repo';
import { median, times } from './figures';
import { repositoryWith, timeRun } from './timed-run';

const TASKS = 24;
const FILES = 20_000;
const ROUNDS = 7;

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
    const [plain, each] = [[], []];
    // In turns, so that both meet the disk in the same state.
    for (let round = 0; round < ROUNDS; round++) {
      plain.push(timePlain());
      each.push((1000 * (await timeRun(root, slots))) / TASKS);
    }
    rows[`${slots} at a time`] = {
      'each task, ms': Math.round(median(each)),
      'worktree add and remove, ms': Math.round(median(plain)),
      ratio: times(median(each) / median(plain)),
      'slowest run': times(Math.max(...each) / median(plain)),
    };
  }
  console.table(rows);
}
