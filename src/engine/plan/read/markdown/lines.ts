import type { Span } from '../../../base/text';

export interface Line extends Span {
  /** The text from `start` to `end`: the line without its indentation and trailing spaces. */
  text: string;
  indent: number;
  /** The cache of `fieldsOf`. */
  fields: Field[] | undefined;
}

/** `**Label:** value`, at the start of a line or, in bold, further along it. */
export interface Field extends Span {
  /** In lower case, without marks. */
  label: string;
  value: string;
  valueStart: number;
}

/** Longer lines are data, not structure. Reading only their start keeps every pattern quick. */
export const LONGEST_LINE = 4000;

const ODD_CHARACTER = /[\u00a0\u2007\u202f\u3000\ufeff\u200b\u2028\u2029０-９]/g;

export const spaces = ({ length }: string) => ' '.repeat(length);

/**
 * Normalizes spaces, digits and line endings. Each character is replaced by exactly one, which
 * preserves offsets.
 */
export function normalize(text: string): string {
  const unix = text.includes('\r') ? text.replaceAll('\r\n', ' \n').replaceAll('\r', '\n') : text;
  const result = unix.replace(ODD_CHARACTER, (odd) => odd.normalize('NFKC').replace(/\D/, ' '));
  // Tabs stay only where they indent.
  return result.includes('\t') ? result.replace(/\t(?<=\S {0,8}\t)\t*/g, spaces) : result;
}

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
  const from = rest ? end - rest.length : start;
  return { start: from, end: from + rest.trimEnd().length };
}

export function lineFrom(text: string, from: number): Line {
  const { start, end } = trimmed(text, { start: from, end: lineEnd(text, from) });
  const indent = start === from ? 0 : widthOf(text.slice(from, start));
  const shown = text.slice(start, Math.min(end, start + LONGEST_LINE));
  return { start, end, indent, text: shown, fields: undefined };
}

export const widthOf = (indentation: string) => indentation.replaceAll('\t', '    ').length;

/** The lines that are not blank. */
export function linesOf(text: string): Line[] {
  const lines: Line[] = [];
  for (let from = 0; from < text.length; from = lineEnd(text, from) + 1) {
    const line = text[from] === '\n' ? undefined : lineFrom(text, from);
    if (line?.text) lines.push(line);
  }
  return lines;
}

/** Returns those of the sorted `spans` that start inside `outer`. */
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

/** The parts of a span that are before and after a hole. Either may be empty. */
export const around = ({ start, end }: Span, hole: Span = { start: end, end }): Span[] => [
  { start, end: Math.min(end, Math.max(start, hole.start)) },
  { start: Math.max(start, Math.min(hole.end, end)), end },
];

/** Whether `below` is the very next line, with no blank one between. */
export const isAdjacent = (text: string, above: Line, below: Line) =>
  lineEnd(text, above.end) + 1 === lineStart(text, below.start);
