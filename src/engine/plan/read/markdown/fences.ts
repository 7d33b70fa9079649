import type { Span } from '../../../base/text';
import { findLandmarks, type FenceMark, type HeadingLine, type Landmark } from './landmarks';

export interface Fence extends Span {
  open: FenceMark;
  /** Absent when the author forgot it. */
  close: FenceMark | undefined;
  /** The marks inside it that are as long as its own. */
  nested: FenceMark[];
}

interface Walk {
  close?: FenceMark;
  nested: FenceMark[];
  /** Where Markdown ends the fence. */
  firstBare?: FenceMark;
  /** The first task heading on the way that is no example, to judge by its id and level. */
  nextTask?: HeadingLine;
  anyTask?: HeadingLine;
}

/** A fence left open ends at its task's next step, so that the step is not lost with it. */
const STEP = /\n {0,8}(?:[-*+] \[[ xX]\] |\*\*Step \d)/;

/** Bounds the work, since each fence that never closes is searched to the end of the text. */
const MOST_FULL_WALKS = 20;

/**
 * The fences as their author meant them. Markdown ends a fence at the first bare mark, so an
 * example that holds a fence of its own, or one left open, would swallow the tasks after it.
 * Marks are paired like brackets instead: in "```md, ```js, ```, ```" the last closes the first.
 * A fence that finds no partner ends before the next task.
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
    const fence = settle(text, open, walked);
    fences.push(fence);
    while ((landmarks[index + 1]?.start ?? Infinity) < fence.end) index++;
  }
  return fences;
}

function settle(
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
  return {
    start: open.start,
    end,
    open,
    close: undefined,
    nested: before(end),
  };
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
