import { hasCorpus } from '../test/support/corpus';
import { benchAnnotate } from './annotate';
import { benchChecks, benchFailingChecks } from './checks';
import { benchEvents } from './events';
import { benchOverhead } from './overhead';
import { benchPlans } from './plans';
import { benchRunners } from './runners';
import { benchShapes } from './shapes';
import { benchSupervisor } from './supervisor';

const onCorpus = (bench: () => unknown) => () =>
  hasCorpus ? bench() : console.log('Not measured: it needs the plan corpus in ../shared/corpus.');

const BENCHMARKS = {
  shapes: benchShapes,
  checks: benchChecks,
  failing: onCorpus(benchFailingChecks),
  overhead: benchOverhead,
  plans: benchPlans,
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

void main(process.argv.slice(2));
