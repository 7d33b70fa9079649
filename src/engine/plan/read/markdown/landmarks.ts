import type { Span } from '../../../base/text';
import { lineEnd, lineFrom, widthOf } from './lines';
import { readTaskTitle } from './task-heading';

/** A line that opens or closes a fence. Its span is that of the backticks or tildes. */
export interface FenceMark extends Span {
  marker: string;
  info: string;
  column: number;
  /** An even number of bare marks follow before the next one with a language, so one is unpaired. */
  unpaired: boolean;
}

export interface HeadingLine extends Span {
  id: string;
  level: number;
  /** No later heading of its level has this id. */
  last: boolean;
}

export type Landmark = FenceMark | HeadingLine;

const LANDMARK = /([ \t>]{0,40}(?:(?:[-*+]|\d{1,9}[.)]) {1,4})?)(`{3,}|~{3,})| {0,3}(#{1,6}) /y;

/** The fence marks and task headings of a text, before it is known which are inside a fence. */
export function findLandmarks(text: string): Landmark[] {
  const landmarks: Landmark[] = [];
  for (let index = 0; index < text.length; index = lineEnd(text, index) + 1) {
    LANDMARK.lastIndex = index;
    const match = LANDMARK.exec(text);
    if (!match) continue;
    const { 0: whole, 1: prefix = '', 2: marker, 3: hashes } = match;
    const rest = lineFrom(text, index + whole.length);
    if (hashes) {
      const id = readTaskTitle(rest.text, rest.start)?.id;
      if (id) landmarks.push({ start: index, end: rest.end, id, level: hashes.length, last: true });
    } else if (marker && (marker[0] === '~' || !rest.text.includes('`'))) {
      const column = widthOf(prefix);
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
