import { distance } from 'fastest-levenshtein';

const LISTED = 5;
export const MOST_ROWS = 50;

export const count = (number: number, noun: string) =>
  `${number} ${noun}${number === 1 ? '' : 's'}`;

/** "a, b and c", cut short so that a message stays readable. */
export function listOf(items: string[], conjunction = 'and'): string {
  const shown =
    items.length > LISTED + 1
      ? [...items.slice(0, LISTED), `${items.length - LISTED} more`]
      : items;
  const [last = ''] = shown.slice(-1);
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} ${conjunction} ${last}` : last;
}

/** Maps items to at most `MOST_ROWS` rows, plus a last row that counts any that were left out. */
export function rowsOf<T, Row>(items: T[], rowOf: (item: T) => Row): (Row | string)[] {
  const rest = items.length - MOST_ROWS;
  return [...items.slice(0, MOST_ROWS).map(rowOf), ...(rest > 0 ? [`and ${rest} more`] : [])];
}

/** Keeps the start and the end of a text that is longer than `length`, and says how much is missing. */
export function excerpt(text: string, length: number): string {
  if (text.length <= length) return text;
  const [head, tail] = [text.slice(0, length * 0.75), text.slice(-length * 0.25)];
  const gap = `[${count(text.length - length, 'character')} left out]`;
  // A cut may have split a surrogate pair.
  return `${head}\n${gap}\n${tail}`.replace(/\p{Surrogate}/gu, '');
}

export const taskLabel = (id: string) => `Task ${id}`;

export const titleOf = ({ id, name }: { id: string; name: string }) =>
  name ? `${taskLabel(id)}: ${name}` : taskLabel(id);

export const tasksLabel = (ids: string[]) => `Task${ids.length === 1 ? '' : 's'} ${listOf(ids)}`;

/** Case-insensitive similarity, from 0 (nothing in common) to 1 (equal). */
export const similarity = (a: string, b: string) =>
  1 - distance(a.toLowerCase(), b.toLowerCase()) / Math.max(a.length, b.length, 1);

/** Sorts the items by similarity to `word`, most similar first. Ties keep their order. */
export function byLikeness<T>(word: string, items: T[], textOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, score: similarity(word, textOf(item)) }))
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}

const plain = (name: string) => name.toLowerCase().replace(/[-_\s]/g, '');

/** The name that `typed` most likely misspells. `slack` is the share of letters that may differ. */
export function nearestName(typed: string, names: string[], slack = 0.5): string | undefined {
  const wanted = plain(typed);
  return names
    .map((name) => ({ name, apart: distance(wanted, plain(name)) }))
    .filter(({ name, apart }) => apart <= Math.max(wanted.length, plain(name).length) * slack)
    .sort((a, b) => a.apart - b.apart)[0]?.name;
}

/** Formats a cost. Neither an unknown cost nor a fraction of a cent is shown as $0.00. */
export function formatCost(usd: number | null): string {
  if (usd === null) return 'unknown';
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  const pair = (large: string, rest: number, unit: string) =>
    rest > 0 ? `${large} ${rest} ${unit}` : large;
  if (minutes < 60) return pair(`${minutes} min`, seconds % 60, 's');
  return pair(`${Math.floor(minutes / 60)} h`, minutes % 60, 'min');
}

export const formatTokens = (tokens: number) => `${tokens.toLocaleString('en-US')} tokens`;
