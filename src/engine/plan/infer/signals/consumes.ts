import { unique } from '../../../base/collections';
import { quote, type Signal, type Subject } from '../evidence';
import { compoundsIn } from '../identifiers';
import { captures, cached } from '../scan';

/** The label's line, with the indented lines that continue it. */
const entry = (label: string) =>
  new RegExp(`^([ \\t]*)(?:[-*] )?\\**${label}\\**[:：].*(?:\\r?\\n\\1[ \\t]+\\S.*)*`, 'gim');

/** Of `parse(text: string): Plan`, only `parse` is what the entry is about. */
function itemsUnder(label: string) {
  const pattern = entry(label);
  return cached(({ prose }) => {
    const text = prose.match(pattern)?.join('\n') ?? '';
    const quoted = captures(text, /`<?([^`\s(<{:]*)[^`]*`/g).filter((name) => name.length > 2);
    return unique([...quoted, ...compoundsIn(text.replace(/`[^`]*`/g, ''))]);
  });
}

const [consumedIn, producedIn] = [itemsUnder('Consumes'), itemsUnder('Produces')];

/** A task waits for the earlier one that `Produces` what it `Consumes`. */
export const consumes: Signal = function* (subjects) {
  const producers = new Map<string, Subject>();
  for (const subject of subjects) {
    for (const item of consumedIn(subject.scan)) {
      const need = producers.get(item);
      const proof = { words: item, after: 'Consumes' };
      if (need) yield { subject, need, reason: `consumes ${quote(item)}`, proof };
    }
    for (const item of producedIn(subject.scan)) {
      if (!consumedIn(subject.scan).includes(item)) producers.set(item, subject);
    }
  }
};
