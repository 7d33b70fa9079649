import type { Span } from '../../../base/text';
import { lineEnd, lineFrom, widthOf } from './lines';
import { readTaskTitle } from './task-heading';

/** A line that opens or closes a fence. Its span is that of the backticks or tildes. */
interface FenceMark extends Span {
  marker: string;
  info: string;
  column: number;
  /**
   * An even number of bare marks follow it before the next mark with a language, so one mark has no
   * partner.
   */
  unpaired: boolean;
}

interface HeadingLine extends Span {
  id: string;
  level: number;
  /** No later heading of its level has this id. */
  last: boolean;
}

type Landmark = FenceMark | HeadingLine;

const LANDMARK = /([ \t>]{0,40}(?:(?:[-*+]|\d{1,9}[.)]) {1,4})?)(`{3,}|~{3,})| {0,3}(#{1,6}) /y;

/** The fence marks and task headings of a text, before it is known which are inside a fence. */
function findLandmarks(text: string): Landmark[] {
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
  // A careless lint fix adds the language "text" to every bare mark, including the closing ones.
  const marks = landmarks.filter((landmark) => 'marker' in landmark);
  const closers = marks.filter((_, index) => index % 2 === 1);
  if (closers.length > 1 && closers.every(({ info }) => info === 'text'))
    for (const closer of closers) closer.info = '';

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

export interface Fence extends Span {
  open: FenceMark;
  /** Absent when the author forgot it. */
  close: FenceMark | undefined;
  /** The fence marks inside it that are at least as long as its opening mark. */
  nested: FenceMark[];
}

interface Walk {
  close?: FenceMark;
  nested: FenceMark[];
  /** Where Markdown ends the fence. */
  firstBare?: FenceMark;
  /** The first task heading found whose id and level suggest a real task, not an example. */
  nextTask?: HeadingLine;
  anyTask?: HeadingLine;
}

/** A fence left open ends at its task's next step, so that the step is not lost with it. */
const STEP = /\n {0,8}(?:[-*+] \[[ xX]\] |\*\*Step \d)/;

/** Bounds the work, since each fence that never closes is searched to the end of the text. */
const MOST_FULL_WALKS = 20;

/**
 * Finds the code fences as their author intended them. Markdown ends a fence at the first bare
 * mark, so a nested or unclosed fence would swallow the tasks after it. Marks are paired like
 * brackets instead: in "```md, ```js, ```, ```" the last closes the first. A fence with no partner
 * ends before the next task.
 */
export function findFences(text: string): Fence[] {
  const landmarks = findLandmarks(text);
  const fences: Fence[] = [];
  const [ids, levels] = [new Set<string>(), new Set<number>()];
  const continuesPlan = ({ id, level, last }: HeadingLine) =>
    last &&
    !ids.has(id) &&
    (levels.has(level) || (level > 1 && (levels.size === 0 || levels.has(level - 1))));
  let fullWalks = 0;

  for (let index = 0, open; (open = landmarks[index]); index++) {
    if ('id' in open) {
      ids.add(open.id);
      levels.add(open.level);
      continue;
    }
    const walked = walk(landmarks, index, open, continuesPlan, fullWalks < MOST_FULL_WALKS);
    if (!walked.close) fullWalks++;
    const fence = resolveFence(text, open, walked);
    fences.push(fence);
    while ((landmarks[index + 1]?.start ?? Infinity) < fence.end) index++;
  }
  return fences;
}

function resolveFence(
  text: string,
  open: FenceMark,
  { close, nested, firstBare, nextTask, anyTask }: Walk,
): Fence {
  const closedBy = (mark: FenceMark, inside: FenceMark[]) => ({
    start: open.start,
    end: mark.end,
    open,
    close: mark,
    nested: inside,
  });
  const before = (offset: number) => nested.filter(({ start }) => start < offset);
  // A mark with an odd number after it opens the next fence rather than closing this one.
  if (close && (close.unpaired || !nextTask || (!open.unpaired && nested.length === 0)))
    return closedBy(close, nested);
  const bare = firstBare && firstBare.start < (nextTask?.start ?? Infinity) ? firstBare : undefined;
  const stop = bare ? nested[0] : (nextTask ?? anyTask);
  const step = stop && stop !== bare ? text.slice(open.end, stop.start).search(STEP) : -1;
  if (bare && step < 0) return closedBy(bare, before(bare.start));
  const end = step >= 0 ? open.end + step : stop ? stop.start - 1 : text.length;
  return { start: open.start, end, open, close: undefined, nested: before(end) };
}

/** Looks for the mark that balances `open`. With `nesting`, a mark with a language opens a fence inside it. */
function walk(
  landmarks: Landmark[],
  from: number,
  open: FenceMark,
  continuesPlan: (heading: HeadingLine) => boolean,
  nesting: boolean,
): Walk {
  const found: Walk = { nested: [] };
  for (let [at, depth] = [from + 1, 1], next; (next = landmarks[at]); at++) {
    if ('id' in next) {
      if (next.level > 1) found.anyTask ??= next;
      if (continuesPlan(next)) found.nextTask ??= next;
      if (found.anyTask && !nesting) break;
    } else if (next.marker.startsWith(open.marker) && next.column < open.column + 4) {
      if (!next.info) found.firstBare ??= next;
      depth += next.info ? Number(nesting) : -1;
      if (depth === 0) return { ...found, close: next };
      found.nested.push(next);
    }
  }
  return found;
}
