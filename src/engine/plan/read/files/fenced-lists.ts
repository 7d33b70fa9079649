import type { Document } from '../markdown/document';
import type { Fence } from '../markdown/fences';
import { lineEnd, lineFrom, lineStart, within, type Line } from '../markdown/lines';
import { isSurelyPath } from './path-shape';

/** A fence right under `label` whose every line starts with a path. Those of a drawn tree do not. */
export function pathsFencedUnder({ source, fences }: Document, label: Line) {
  const [fence] = within(fences, { start: label.end, end: label.end + 40 });
  const isNext = fence && source.slice(label.end, fence.start).trim() === '';
  if (!isNext || !/^(?:te?xt|plain(?:text)?)?$/.test(fence.open.info)) return undefined;
  const lines = linesInside(source, fence);
  const isList = lines.every(({ text }) => isSurelyPath(text.replace(/ .*/, '')));
  return isList && lines.length > 0 ? { lines, end: fence.end } : undefined;
}

function linesInside(source: string, { open, close }: Fence): Line[] {
  const lines: Line[] = [];
  const end = close ? lineStart(source, close.start) : 0;
  for (let from = lineEnd(source, open.end) + 1; from < end; from = lineEnd(source, from) + 1) {
    lines.push(lineFrom(source, from));
  }
  return lines.filter(({ text }) => text !== '');
}
