import { parseArgs } from 'node:util';
import { hasCorpus } from '../test/support/corpus';
import { benchAnnotate } from './annotate';
import { benchChecks, benchFailingChecks } from './checks';
import { benchEvents } from './events';
import { benchHistories } from './histories';
import { historiesIn, type History } from './history';
import { benchInference } from './inference';
import { benchOverhead } from './overhead';
import { benchPlans } from './plans';
import { benchRunners } from './runners';
import { benchScaling } from './scaling';
import { benchShapes } from './shapes';
import { benchSupervisor } from './supervisor';

const onCorpus = (bench: () => unknown) => () =>
  hasCorpus ? bench() : console.log('Not measured: it needs the plan corpus in ../shared/corpus.');

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    clones: { type: 'string' },
    seconds: { type: 'string', default: '90' },
    /** Keeps only the histories whose repository or plan has this in its name. */
    only: { type: 'string', default: '' },
  },
});

const onHistories = (bench: (histories: History[]) => unknown) =>
  onCorpus(() =>
    options.clones
      ? bench(historiesIn(options.clones, options.only))
      : console.log('Not measured: it needs --clones FOLDER. See docs/performance.md.'),
  );

const BENCHMARKS = {
  histories: onHistories((histories) => benchHistories(histories, Number(options.seconds))),
  inference: onHistories(benchInference),
  shapes: benchShapes,
  checks: benchChecks,
  failing: onCorpus(benchFailingChecks),
  overhead: benchOverhead,
  plans: benchPlans,
  scaling: benchScaling,
  runners: benchRunners,
  supervisor: benchSupervisor,
  events: benchEvents,
  annotate: onCorpus(benchAnnotate),
};

async function main(names: string[]): Promise<void> {
  const known = Object.keys(BENCHMARKS);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) {
    console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
    process.exitCode = 2;
    return;
  }
  for (const name of names.length > 0 ? names : known) {
    console.log(`\n${name}`);
    await BENCHMARKS[name]();
  }
}

void main(positionals);
