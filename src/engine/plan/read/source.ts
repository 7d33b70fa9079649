import type { Span } from '../plan';

export interface Line extends Span {
  /** From `start` to `end`: the line less its indentation and trailing spaces. */
  text: string;
  indent: number;
}

/** Longer lines are data, not structure. Reading only their start keeps every pattern quick. */
export const LONGEST_LINE = 4000;

/** One kind of space and of line ending. Each character becomes one, so every offset holds. */
export const normalize = (text: string) =>
  text
    .replace(/[\u00a0\u2007\u202f\u3000\ufeff\u200b\u2028\u2029]/g, ' ')
    .replace(/\t(?<=\S {0,8}\t)\t*/g, ({ length }) => ' '.repeat(length))
    .replaceAll('\r\n', ' \n')
    .replaceAll('\r', '\n');

/** Overwrites the spans, which are in order, with spaces. */
export function blank(text: string, spans: Span[]): string {
  let [result, copied] = ['', 0];
  for (const { start, end } of spans) {
    result += text.slice(copied, start) + ' '.repeat(end - start);
    copied = end;
  }
  return result + text.slice(copied);
}

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end;
}

export const lineStart = (text: string, offset: number) =>
  offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;

export function trimmed(text: string, { start, end }: Span): Span {
  const rest = text.slice(start, end).trimStart();
  return rest
    ? { start: end - rest.length, end: end - rest.length + rest.trimEnd().length }
    : { start, end: start };
}

export function lineFrom(text: string, from: number): Line {
  const { start, end } = trimmed(text, { start: from, end: lineEnd(text, from) });
  const indent = text.slice(from, start).replaceAll('\t', '    ').length;
  return { start, end, indent, text: text.slice(start, Math.min(end, start + LONGEST_LINE)) };
}

/** The lines that are not blank. */
export function linesIn(text: string, { start, end }: Span): Line[] {
  const lines: Line[] = [];
  for (let from = start; from < end; from = lineEnd(text, from) + 1) {
    const line = lineFrom(text, from);
    if (line.text && line.start < end) lines.push(line);
  }
  return lines;
}

/** Of spans in order, those that start inside `outer`. */
export function within<T extends Span>(spans: T[], outer: Span): T[] {
  const firstFrom = (offset: number) => {
    let [low, high] = [0, spans.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((spans[middle]?.start ?? offset) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return spans.slice(firstFrom(outer.start), firstFrom(outer.end));
}

export const spanAt = (start: number, { length }: string): Span => ({ start, end: start + length });
export const spanOf = ({ start, end }: Span): Span => ({ start, end });
