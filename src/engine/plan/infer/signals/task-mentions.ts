import { leavesOf, resolveReference } from '../../read/references/targets';
import type { Signal } from '../evidence';
import { cached, sentenceAt } from '../../scan';

const ID = /[A-Z]?\d+(?:\.\d+)*[a-z]?(?![\w])/.source;
const MENTION = new RegExp(
  `(?:\\b(?:[Tt]asks?|[Tt]arefas?|[Tt]areas?)|[Зз]адач[аеиу]?|タスク|任务|任務) ?${ID}(?:(?: ?[-–/,&、] ?|,? and | to )${ID})*|\\bT\\d{3}\\b`,
  'g',
);
const RANGE = new RegExp(`(${ID})(?:(?: ?[-–] ?| to )(${ID}))?`, 'g');

/**
 * Matches the words before a mention that show a dependency: "from", "defined in" or "Consumes:".
 */
const RELIANCE =
  /(\b(after|once|requires?|needs|depends on|builds on|from|(created|defined|added|built|written|introduced|produced|implemented) (in|by)) |\bConsumes\b.*)$/i;

const mentionsIn = cached(({ prose, code }) => {
  const text = `${prose}\n${code}`;
  return Array.from(text.matchAll(MENTION)).flatMap(({ 0: written, index }) => {
    const { before, denies, likens } = sentenceAt(text, index);
    if (denies) return [];
    const relies = index < prose.length && RELIANCE.test(before) && !likens;
    return Array.from(written.matchAll(RANGE), ([, first = '', last = first]) => ({
      first,
      last,
      proof: relies ? { words: written, after: before } : undefined,
    }));
  });
});

/** Two tasks keep their order if either mentions the other. */
export const taskMentions: Signal = function* (subjects, { plan }) {
  const places = new Map(subjects.map(({ task, index }) => [task.id, index]));
  const placesOf = (id: string) =>
    resolveReference(plan, { id, name: undefined })
      .flatMap(leavesOf)
      .flatMap((leaf) => places.get(leaf) ?? []);
  for (const subject of subjects) {
    for (const { first, last, proof } of mentionsIn(subject.scan)) {
      const [from, to] = [placesOf(first)[0], placesOf(last).at(-1)];
      if (from === undefined || to === undefined) continue;
      // A later task waits if it is mentioned alone, as in "Task 5 will call this". A range of
      // later tasks is ignored, since it usually just lists the remaining work.
      const later = from === to && to > subject.index && subjects[to];
      if (later)
        yield { subject: later, need: subject, reason: 'is mentioned by it', isGuess: true };
      if (to >= subject.index) continue;
      for (const need of subjects.slice(from, to + 1)) {
        yield {
          subject,
          need,
          reason: proof ? 'builds on it' : 'mentions it',
          proof,
          isGuess: !proof,
        };
      }
    }
  }
};
