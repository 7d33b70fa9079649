/** UTF-16 offsets into the text as given, with `\r` and a BOM counted. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export interface Spanned<T> {
  value: T;
  span: Span;
}

export interface TextEdit {
  span: Span;
  text: string;
}

/** Lines and columns count from 1. */
export interface Position {
  line: number;
  column: number;
}

export const slice = (text: string, { start, end }: Span) => text.slice(start, end);

export const contains = ({ start, end }: Span, offset: number) => start <= offset && offset <= end;

export const lineEnding = (text: string) => /\r?\n/.exec(text)?.[0] ?? '\n';

/** Indexes the lines once, for turning many offsets into positions. */
export function positionsIn(text: string): (offset: number) => Position {
  const starts = [text.startsWith('\uFEFF') ? 1 : 0];
  for (const end of text.matchAll(/\r\n?|\n/g)) starts.push(end.index + end[0].length);
  return (offset) => {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: Math.max(0, offset - (starts[low] ?? 0)) + 1 };
  };
}

/** The edits must not overlap. Insertions at one offset keep their order. */
export function applyEdits(text: string, edits: TextEdit[]): string {
  let [result, copied] = ['', 0];
  for (const edit of edits.toSorted((a, b) => a.span.start - b.span.start)) {
    result += text.slice(copied, edit.span.start) + edit.text;
    copied = edit.span.end;
  }
  return result + text.slice(copied);
}
