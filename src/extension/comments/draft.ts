/** A comment on a line of a diff. */
export interface Draft {
  id: string;
  run: string;
  /** The task whose diff it was written on. Null for the diff of the whole run. */
  diff: string | null;
  /** The task that it goes to. */
  to: string;
  path: string;
  /** The line number, counted from 1. */
  line: number;
  /** The line's text, by which it is found again when the file has changed. */
  quote: string;
  text: string;
}

/**
 * Returns the zero-based line on which to show a draft: the nearest line with the same text, or
 * else its original line.
 */
export function placeOf({ line, quote }: Pick<Draft, 'line' | 'quote'>, lines: string[]) {
  const distance = (index: number) => Math.abs(index + 1 - line);
  const [nearest] = lines
    .flatMap((text, index) => (text === quote ? index : []))
    .sort((a, b) => distance(a) - distance(b));
  return nearest ?? Math.min(line, lines.length) - 1;
}

/** Formats one task's comments as a message for its agent. */
export const turnOf = (drafts: Draft[]) =>
  [
    'These are review comments on your work. Address each one.',
    ...drafts.map(({ path, line, quote, text }) => `${path}:${line}\n> ${quote}\n${text}`),
  ].join('\n\n');
