import { distance } from 'fastest-levenshtein';

const plain = (name: string) => name.toLowerCase().replace(/[-_\s]/g, '');

/** The name that `typed` most likely misspells. `slack` is the share of letters that may differ. */
export function nearestName(typed: string, names: string[], slack = 0.5): string | undefined {
  const wanted = plain(typed);
  return names
    .map((name) => ({ name, apart: distance(wanted, plain(name)) }))
    .filter(({ name, apart }) => apart <= Math.max(wanted.length, plain(name).length) * slack)
    .sort((a, b) => a.apart - b.apart)[0]?.name;
}
