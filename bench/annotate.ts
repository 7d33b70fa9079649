import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { corpusPlans, hasCorpus } from '../test/support/corpus';
import { agreementOf, gainsOf, type Sample } from './annotate-measures';
import { median, times } from './figures';

const percent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(1)}%`;

/** Prints how `annotate` compares with the authors of `plans`, and what it gains on them. */
export function benchAnnotate(plans: Sample[] = corpusPlans('plans')): void {
  const { plans: declaring, edges, tasks, declaredTiers, runTiers, methods } = agreementOf(plans);
  console.log(`${declaring} plans declare ${edges} edges among ${tasks} tasks.`);
  console.log(`Their tiers: ${runTiers} as they run, ${declaredTiers} by declared edges alone.`);
  const rows = Object.entries(methods).map(([method, { kept, tiers }]) => [
    method,
    {
      'edges kept': `${kept} (${percent(kept, edges)})`,
      tiers,
      "authors' tiers, as run": percent(runTiers, tiers),
      'declared alone': percent(declaredTiers, tiers),
    },
  ]);
  console.table(Object.fromEntries(rows));

  const gains = gainsOf(plans);
  const gaining = gains.filter((gain) => gain > 1).length;
  console.log(
    `Tiers before / after, over the ${gains.length} of ${plans.length} plans that can be annotated:`,
    `median ${times(median(gains))}; ${gaining} gain.`,
  );
}

if (require.main === module) {
  const [folder] = process.argv.slice(2);
  if (folder) {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    const plans = names.filter((name) => name.endsWith('.md'));
    benchAnnotate(plans.map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') })));
  } else if (hasCorpus) benchAnnotate();
  else console.log('There is no plan corpus in ../shared/corpus. Name a folder of plans.');
}
