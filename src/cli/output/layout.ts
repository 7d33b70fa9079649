import { isAbsolute, relative } from 'node:path';
import { printable, styled, type Line, type Part } from './terminal';

/** Relative where the path is under the current folder. */
export function shortPath(path: string): string {
  const short = isAbsolute(path) ? relative('', path) : path;
  return short === '' || short.startsWith('..') || isAbsolute(short) ? path : short;
}

export const indent = (lines: Line[]): Line[] => lines.map((line) => ['  ', ...[line].flat()]);

/** Nothing at all when there are no lines. */
export const section = (title: string, lines: Line[]): Line[] =>
  lines.length === 0 ? [] : ['', [styled('bold', title)], ...indent(lines)];

const textOf = (part: Part) => (typeof part === 'string' ? part : part.text);
const widthOf = (part: Part) => printable(textOf(part)).length;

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
