import { isAbsolute, relative } from 'node:path';
import picocolors from 'picocolors';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/**
 * Styles are kept apart from the text until it is written, so that any escape codes in the text
 * itself can be neutralised.
 */
export type Part = string | { style: Style; text: string };
export type Line = string | Part[];

export const styled = (style: Style, text: string): Part => ({ style, text });

/** Matches control codes other than tab and newline, and bidirectional formatting characters. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const printable = (text: string) => text.replaceAll('\r\n', '\n').replace(UNSAFE, escape);

/**
 * Renders lines as text. Whatever follows a newline inside a line is indented, so that quoted text
 * cannot be mistaken for Planloom's own output.
 */
export function render(lines: Line[], stream: NodeJS.WriteStream): string {
  const colors = picocolors.createColors(stream.isTTY === true && stream.hasColors());
  const plain = (text: string) => printable(text).replaceAll('\n', '\n      ');
  const show = (part: Part) =>
    typeof part === 'string' ? plain(part) : colors[part.style](plain(part.text));
  return lines.map((line) => `${[line].flat().map(show).join('')}\n`).join('');
}

/** Writes a command's result to stdout. */
export const print = (lines: Line[]) => void process.stdout.write(render(lines, process.stdout));

/** Writes questions, progress and errors to stderr. */
export const tell = (lines: Line[]) => void process.stderr.write(render(lines, process.stderr));

export const printJson = (value: unknown) =>
  void process.stdout.write(`${JSON.stringify(value).replace(UNSAFE, escape)}\n`);

/** A path for display: relative if it is under the current folder. */
export function shortPath(path: string): string {
  const short = isAbsolute(path) ? relative('', path) : path;
  return short === '' || short.startsWith('..') || isAbsolute(short) ? path : short;
}

export const indent = (lines: Line[]): Line[] => lines.map((line) => ['  ', ...[line].flat()]);

/** A titled block of lines. With no lines, the title is left out too. */
export const section = (title: string, lines: Line[]): Line[] =>
  lines.length === 0 ? [] : ['', [styled('bold', title)], ...indent(lines)];

const textOf = (part: Part) => (typeof part === 'string' ? part : part.text);

const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]/gu;

/** Returns the width of a part in terminal cells. */
function widthOf(part: Part): number {
  const text = printable(textOf(part));
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(WIDE, '  ').replace(/\p{M}/gu, '')].length;
}

const widthOfAll = (parts: Part[]) => parts.reduce((sum, part) => sum + widthOf(part), 0);

/**
 * Returns the terminal's width. Output to a pipe is not wrapped, so that `grep` sees whole lines.
 */
export const columnsOf = (stream: NodeJS.WriteStream) => stream.columns || Infinity;

/** Word-wraps `text` after the prefix `lead`, with a hanging indent of the prefix's width. */
export function paragraph(lead: Part[], text: string, columns: number): Line[] {
  const margin = widthOfAll(lead);
  const lines: string[] = [];
  let room = 0;
  for (const word of text.split(' ')) {
    const fits = lines.length > 0 && widthOf(word) < room;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
    room = (fits ? room - 1 : columns - margin) - widthOf(word);
  }
  return lines.map((line, index) => [...(index === 0 ? lead : [' '.repeat(margin)]), line]);
}

/** Cuts a line to one row of the window. */
export function clip(line: Line, columns: number): Part[] {
  const kept: Part[] = [];
  let room = columns - 1;
  for (const part of [line].flat()) {
    let text = '';
    for (const character of textOf(part).replace(/[\t\n]/g, ' ')) {
      room -= widthOf(character);
      text += room < 0 ? '…' : character;
      if (room < 0) break;
    }
    kept.push(typeof part === 'string' ? text : { ...part, text });
    if (room < 0) break;
  }
  return kept;
}

/** Aligns the cells in columns. A column that is empty throughout takes no room. */
export function table(rows: Part[][]): Part[][] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  }
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => textOf(cell) !== '');
    return row.slice(0, last + 1).flatMap((cell, column) => {
      const width = widths[column];
      return width && column < last ? [cell, ' '.repeat(width - widthOf(cell) + 2)] : [cell];
    });
  });
}

/** A table whose last column is prose, which wraps. */
export const proseTable = (rows: [...Part[], string][], columns: number): Line[] =>
  table(rows).flatMap((cells) =>
    paragraph(cells.slice(0, -1), textOf(cells.at(-1) ?? ''), columns),
  );

export function ringBell(): void {
  if (process.stderr.isTTY) process.stderr.write('\x07');
}
