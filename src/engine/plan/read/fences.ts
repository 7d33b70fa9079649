import type { Span } from '../plan';
import { lineFrom } from './source';
import { readTaskTitle } from './task-heading';

/** A line that opens or closes a fence. Its span is that of the backticks or tildes. */
export interface FenceMark extends Span {
  marker: string;
  info: string;
  column: number;
  /** An even number of bare marks follow before the next one with a language, so one is unpaired. */
  unpaired: boolean;
}

export interface Fence extends Span {
  open: FenceMark;
  /** Absent when the author forgot it. */
  close: FenceMark | undefined;
  /** The marks inside it that Markdown would take for its end. */
  nested: FenceMark[];
}

interface HeadingLine extends Span {
  id: string;
  level: number;
  /** No later heading of its level has this id. */
  last: boolean;
}

type Landmark = FenceMark | HeadingLine;

const LANDMARK =
  /^([ \t>]{0,40}(?:(?:[-*+]|\d{1,9}[.)]) {1,4})?)(`{3,}|~{3,})|^ {0,3}(#{1,6})[ \t]/gm;

/**
 * The fences as their author meant them. Markdown ends a fence at the first bare mark, so an
 * example that holds a fence of its own, or one left open, would swallow the tasks after it.
 */
export function findFences(text: string): Fence[] {
  const landmarks = findLandmarks(text);
  const fences: Fence[] = [];
  const seen = new Set<string>();
  let previous: HeadingLine | undefined;
  let nesting = true;

  const continuesPlan = (heading: HeadingLine) =>
    heading.last &&
    !seen.has(heading.id) &&
    (previous
      ? heading.level === previous.level &&
        heading.id.localeCompare(previous.id, 'en', { numeric: true }) > 0
      : heading.level > 1);

  for (let index = 0; index < landmarks.length; index++) {
    const open = landmarks[index];
    if (!open) break;
    if ('id' in open) {
      previous = open;
      seen.add(open.id);
      continue;
    }
    const nested: FenceMark[] = [];
    let [depth, firstBare, at] = [1, 0, index + 1];
    for (let next; (next = landmarks[at]); at++) {
      if ('id' in next) {
        if (open.unpaired && continuesPlan(next)) break;
      } else if (next.marker.startsWith(open.marker) && next.column < open.column + 4) {
        if (!next.info) firstBare ||= at;
        depth += next.info ? Number(nesting) : -1;
        if (depth === 0) break;
        nested.push(next);
      }
    }
    // Nesting that never balances is not worth a second walk to the end.
    if (at === landmarks.length) nesting = false;
    const balanced = depth === 0;
    if (!balanced && firstBare) at = firstBare;
    const stop = landmarks[at];
    const close = stop && 'marker' in stop ? stop : undefined;
    const end = close?.end ?? (stop ? stop.start - 1 : text.length);
    fences.push({ start: open.start, end, open, close, nested: balanced ? nested : [] });
    index = close ? at : at - 1;
  }
  return fences;
}

function findLandmarks(text: string): Landmark[] {
  const landmarks: Landmark[] = [];
  for (const { 0: whole, 1: prefix = '', 2: marker, 3: hashes, index } of text.matchAll(LANDMARK)) {
    const rest = lineFrom(text, index + whole.length);
    if (hashes) {
      const id = readTaskTitle(rest.text, rest.start)?.id;
      if (id) landmarks.push({ start: index, end: rest.end, id, level: hashes.length, last: true });
    } else if (marker && !rest.text.includes('`')) {
      const column = prefix.replaceAll('\t', '    ').length;
      const start = index + prefix.length;
      landmarks.push({
        start,
        end: start + marker.length,
        marker,
        info: rest.text,
        column,
        unpaired: true,
      });
    }
  }
  const laterHeadings = new Set<string>();
  const laterBareMarks = new Map<string, number>();
  for (const landmark of landmarks.toReversed()) {
    if ('id' in landmark) {
      const key = `${landmark.level} ${landmark.id}`;
      landmark.last = !laterHeadings.has(key);
      laterHeadings.add(key);
    } else {
      const bare = laterBareMarks.get(landmark.marker) ?? 0;
      landmark.unpaired = bare % 2 === 0;
      laterBareMarks.set(landmark.marker, landmark.info ? 0 : bare + 1);
    }
  }
  return landmarks;
}
