import { Refusal } from '../src/engine/base/refusal';
import { checkPlan } from '../src/engine/plan/check';
import { defaultConfig } from '../src/engine/plan/config/parse-config';
import { annotatePlan } from '../src/engine/plan/infer/annotate';
import { corpusPlans } from '../test/support/corpus';
import { seeded } from '../test/support/random';
import { median, times } from './figures';
import { lowerBound, repositoryWith, timeRun, type TimedTask } from './timed-run';

const SEED = 1;
/** Each graph takes about half a minute, so a run of all would take hours. */
const SAMPLE = 9;

const context = { config: defaultConfig() };

/** A plan's annotated graph, with task times of 2 to 6 s. None if it cannot be annotated. */
function graphOf(text: string, seed: number): TimedTask[] {
  try {
    const { tasks } = checkPlan(annotatePlan(text, context).text, context).graph;
    const random = seeded(seed);
    const place = new Map(tasks.map(({ id }, at) => [id, at]));
    return tasks.map(({ needs }) => ({
      seconds: random.int(20, 60) / 10,
      needs: needs.map(({ id }) => place.get(id)),
    }));
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** A seeded sample of the corpus graphs that `fits` takes. */
export function corpusGraphs(size: number, fits: (tasks: TimedTask[]) => boolean): TimedTask[][] {
  const graphs = corpusPlans('plans')
    .map(({ text }, at) => graphOf(text, SEED + at))
    .filter(fits);
  const total = graphs.length;
  const random = seeded(SEED);
  const sample = Array.from({ length: size }, () =>
    graphs.splice(random.int(0, graphs.length - 1), 1).at(0),
  );
  console.log(`${size} of ${total} graphs, with ${sample.map((g) => g.length).join(', ')} tasks.`);
  return sample;
}

/** Prints the wall time over the lower bound for a seeded sample of the corpus graphs. */
export async function benchCorpusGraphs(): Promise<void> {
  const sample = corpusGraphs(SAMPLE, (tasks) => tasks.length > 1);
  const rows = {};
  for (const slots of [3, 8]) {
    const ratios: number[] = [];
    for (const tasks of sample) {
      ratios.push((await timeRun(repositoryWith(tasks).root, slots)) / lowerBound(tasks, slots));
    }
    rows[`${slots} slots`] = {
      median: times(median(ratios)),
      best: times(Math.min(...ratios)),
      worst: times(Math.max(...ratios)),
    };
  }
  console.table(rows);
}
