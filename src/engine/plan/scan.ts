import { entryOf, groupBy } from '../base/collections';
import { slice, type Span } from '../base/text';
import type { Plan, Task } from './plan';

/**
 * A task's text, split into prose and code. It has no offsets, so it stays valid when other tasks
 * are edited.
 */
export interface Scan {
  name: string;
  /** Without the heading, the code blocks and the declared dependencies. */
  prose: string;
  code: string;
}

let previous: { body: string; scan: Scan }[] = [];

/** Pairs each task with its scan. A task whose text is as it was last time keeps the same object. */
export function scanTasks({ text, tasks }: Plan): { task: Task; scan: Scan }[] {
  // A map keyed by the text would hash the whole plan on every keystroke. Comparing is much quicker.
  const known = groupBy(previous, ({ scan }) => scan.name);
  const scanned = tasks.map((task, index) => {
    const body = slice(text, task.body);
    const same = [previous[index], known.get(task.name)?.[0]].find((old) => old?.body === body);
    return { task, body, scan: same?.scan ?? scanOf(text, task) };
  });
  previous = scanned.map(({ body, scan }) => ({ body, scan }));
  return scanned;
}

/** Memoizes `read` per scan, so that a keystroke only reprocesses the task being edited. */
export function cached<T>(read: (scan: Scan) => T): (scan: Scan) => T {
  const results = new WeakMap<Scan, T>();
  return (scan) => entryOf(results, scan, () => read(scan));
}

/** The text of each `inline code` span in the prose. */
export const quotedIn = cached(({ name, prose }) => [
  ...new Set(captures(`${name}\n${prose}`, /`([^`\n]+)`/g)),
]);

/** Returns the first non-empty capture group of each match. */
export const captures = (text: string, pattern: RegExp) =>
  Array.from(text.matchAll(pattern), (match) => match.slice(1).find(Boolean) ?? '');

function scanOf(text: string, { name, heading, body, codeBlocks, annotations }: Task): Scan {
  const holes = [...codeBlocks, ...annotations].map(({ span }) => span);
  return {
    name,
    prose: around(text, { start: heading.end, end: body.end }, holes).join('\n'),
    code: codeBlocks.map(({ code }) => code).join('\n'),
  };
}

function around(text: string, { start, end }: Span, holes: Span[]): string[] {
  const sorted = holes.toSorted((a, b) => a.start - b.start);
  const starts = [start, ...sorted.map((hole) => hole.end)];
  return starts.map((from, index) => text.slice(from, sorted[index]?.start ?? end));
}

/**
 * Matches wording that denies a dependency, such as "in parallel with Task 2" or "does not need
 * `db.ts`".
 */
const DENIAL =
  /^\W*parallel|(parallel|concurrent)\w*\W+(with|to)\b|in parallel|concurrently|independent|disjoint|\bunlike\b|\bnothing from\b|(\bnot?|n't|\bnever|\bwithout)( need to)? (depend|wait|need|requir|us|import|touch|modif|edit|chang)|不依赖|并行/i;
/** Matches wording that borrows an idea but no output, such as "the pattern from Task 2". */
const LIKENESS = /\b(pattern|same|similar|like|as in|approach|style)\b/i;

/**
 * Returns the sentence's text before `offset`, and whether the sentence denies a dependency or only
 * draws a comparison.
 */
export function sentenceAt(text: string, offset: number) {
  const before =
    text
      .slice(Math.max(0, offset - 200), offset)
      .split(/\n|[.;] /)
      .at(-1) ?? '';
  const [after = ''] = text.slice(offset, offset + 120).split(/\n|[.;] /);
  return { before, denies: DENIAL.test(before + after), likens: LIKENESS.test(before + after) };
}
