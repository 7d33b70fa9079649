import { writeFileSync } from 'node:fs';
import { idleActivity } from '../src/engine/run/core/activity';
import { decide } from '../src/engine/run/core/decide';
import type { Event, Logged } from '../src/engine/run/core/events';
import { apply, fold } from '../src/engine/run/core/fold';
import { afterCollecting } from '../src/engine/run/core/outcomes';
import { readLog } from '../src/engine/run/storage/log';
import { eventsFile } from '../src/engine/run/storage/paths';
import { observe } from '../src/engine/run/view/observe';
import { viewOfFolder } from '../src/engine/run/view/runs';
import { stamped, startOf } from '../test/simulation/events';
import { shaOf, specOf, taskOf } from '../test/simulation/specs';
import { collectGarbage } from '../test/support/garbage';
import { scratchFolder } from '../test/support/repo';
import { medianOf, times } from './figures';

const SIZES = [10_000, 100_000];
const EVENTS_PER_TASK = 6;
const SLOTS = 8;
const REPEATS = 9;

/** The log of a run that the real `decide` takes to its end, with agents that take no time. */
function runOf(events: number): Logged[] {
  const tasks = Array.from({ length: Math.round(events / EVENTS_PER_TASK) }, (_, at) =>
    taskOf(String(at), at < 2 * SLOTS ? [] : [String(at - 2 * SLOTS)]),
  );
  const log: Logged[] = [stamped(startOf(specOf(tasks, SLOTS)), 1)];
  const [state, activity] = [fold(log), idleActivity()];
  const record = (event: Event) => apply(state, log[log.push(stamped(event, log.length + 1)) - 1]);
  while (!state.outcome) {
    const action = decide(state, activity);
    const [from, sha] = [state.tipSha, shaOf(state.seq)];
    if (action?.kind === 'record') record(action.event);
    else if (action?.kind === 'finish') record({ event: `run.${action.outcome}` });
    else if (action?.kind === 'start') {
      const { slot } = action;
      const { id } = action.task.task;
      activity.working.set(id, { kind: 'turn', slot, costUSD: null, interrupted: false });
      const where = { worktree_path: id, branch: id, base_sha: from, slot };
      record({ event: 'task.started', task_id: id, preflight_cost_estimate_usd: 1, ...where });
    } else if (action?.kind === 'enqueue') {
      const landed = { feature_branch_sha_after_merge: sha, commit_shas: [sha] };
      const then = { event: 'task.merged', task_id: action.tasks[0].task.id, ...landed } as const;
      record({ event: 'run.branch_moving', from_sha: from, to_sha: sha, then });
      record(then);
    } else {
      const [oldest] = activity.working.keys();
      const work = {
        base: from,
        tip: sha,
        commits: [sha],
        hasMerges: false,
        changed: [`${oldest}.txt`],
        missing: [],
      };
      activity.working.delete(oldest);
      record(afterCollecting(state.run, state.tasks.get(oldest), work, { actual_cost_usd: 0.5 }));
    }
  }
  return log;
}

const millisecondsOf = (work: () => unknown) =>
  medianOf(REPEATS, () => {
    collectGarbage();
    const start = performance.now();
    work();
    return performance.now() - start;
  });

/** All that opening a run holds at once: its events, its state and its view. */
function megabytesToOpen(folder: string): number {
  const used = () => (collectGarbage(), process.memoryUsage().heapUsed);
  const before = used();
  const events = readLog<Logged>(eventsFile(folder));
  const state = fold(events);
  const held = [events, state, observe(folder, state, { live: false })];
  const holding = used();
  // Used once more, so that the collector cannot take it before it is counted.
  held.length = 0;
  return (holding - before) / 2 ** 20;
}

async function measure(size: number) {
  const [folder, log] = [scratchFolder('run'), runOf(size)];
  writeFileSync(eventsFile(folder), log.map((event) => `${JSON.stringify(event)}\n`).join(''));
  return {
    events: log.splice(0).length,
    'decide and fold, ms': await millisecondsOf(() => runOf(size)),
    'open, ms': await millisecondsOf(() => viewOfFolder(folder)),
    'open, MB': await medianOf(REPEATS, () => megabytesToOpen(folder)),
  };
}

/** Prints how a run's bookkeeping grows with its log. The target is 12x or less. */
export async function benchEvents(): Promise<void> {
  // Code that is not yet compiled would make the small run look slow, and the ratio good.
  await measure(SIZES[0]);
  const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])];
  const rows = Object.keys(small).map((name) => [
    name,
    {
      small: Number(small[name].toFixed(1)),
      large: Number(large[name].toFixed(1)),
      ratio: times(large[name] / small[name]),
    },
  ]);
  console.table(Object.fromEntries(rows));
}
