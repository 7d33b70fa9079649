import { Refusal } from '../src/engine/base/refusal';
import { checkPlan } from '../src/engine/plan/check';
import { defaultConfig } from '../src/engine/plan/config/parse-config';
import { annotatePlan } from '../src/engine/plan/infer/annotate';
import { corpusPlans } from '../test/support/corpus';
import { seeded } from '../test/support/random';
import { lowerBound, type TimedTask } from './timed-run';

const SEED = 1;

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

const widthOf = (tasks: TimedTask[]) => lowerBound(tasks, 1) / lowerBound(tasks, Infinity);

/** Evenly spaced from the narrowest graph that `fits` takes to the widest, so that it is like the whole. */
export function corpusGraphs(size: number, fits: (tasks: TimedTask[]) => boolean): TimedTask[][] {
  const graphs = corpusPlans('plans')
    .map(({ text }, at) => graphOf(text, SEED + at))
    .filter(fits)
    .sort((a, b) => widthOf(a) - widthOf(b));
  const total = graphs.length;
  const sample = Array.from(
    { length: size },
    (_, at) => graphs[Math.floor(((at + 0.5) * total) / size)],
  );
  console.log(`${size} of ${total} graphs, with ${sample.map((g) => g.length).join(', ')} tasks.`);
  return sample;
}
