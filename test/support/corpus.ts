import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Public plans under their own licences, which is why they are kept beside the checkout. */
const CORPUS = resolve(__dirname, '../../../shared/corpus');

export const hasCorpus = existsSync(CORPUS);

export const readCorpus = (name: string) => readFileSync(join(CORPUS, name), 'utf8');

/** The files of the given kinds, named relative to the corpus. None where it is absent. */
export function corpusPlans(...kinds: ('plans' | 'speckit' | 'kiro')[]) {
  if (!hasCorpus) return [];
  return (kinds.length > 0 ? kinds : ['plans', 'speckit', 'kiro']).flatMap((kind) =>
    readdirSync(join(CORPUS, kind), { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.md'))
      .map((file) => `${kind}/${file.replaceAll('\\', '/')}`)
      .sort()
      .map((name) => ({ name, text: readCorpus(name) })),
  );
}

/** A suite that needs the corpus. Where it is absent, the suite says so and is skipped. */
export function describeCorpus(title: string, suite: () => void) {
  if (hasCorpus) describe(title, suite);
  else describe(title, () => it.skip('needs the plan corpus in ../shared/corpus'));
}
