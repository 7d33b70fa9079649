import type { Span } from '../../base/text';
import type { Layout } from './formats/plan-format';
import type { Document } from './markdown/document';
import { trimmed } from './markdown/lines';
import type { Heading } from './markdown/task-heading';
import { SHARED_SECTION_WORDS, wholeWord } from './vocabulary';

const SHARED = new RegExp(wholeWord(SHARED_SECTION_WORDS), 'i');

/** What every agent is told. */
export function sharedSpans(
  { source, executionMode }: Document,
  headings: Heading[],
  layout: Layout,
): Span[] {
  return (layout.frame?.shared ?? outsideTasks(source, headings, layout))
    .flatMap((span) => without(span, executionMode?.span))
    .map((span) => trimmed(source, span))
    .filter(({ start, end }) => start < end);
}

/** The text above the first task, followed by each section of constraints outside the tasks. */
function outsideTasks(
  source: string,
  headings: Heading[],
  { sections, sharesRest }: Layout,
): Span[] {
  const [first] = sections;
  const firstTask = first?.body.start ?? source.length;
  const spans = [{ start: 0, end: firstTask }];
  const bodies = sections.filter(({ parent }) => !parent).map(({ body }) => body);
  const rest = bodies.at(-1)?.end ?? source.length;
  let next = 0;
  let level = 0;
  for (const [index, heading] of headings.entries()) {
    if (sharesRest && heading.start >= rest) break;
    while ((bodies[next]?.end ?? Infinity) <= heading.start) [next, level] = [next + 1, 0];
    const nextTask = bodies[next]?.start ?? source.length;
    if (heading.start < firstTask || nextTask <= heading.start) continue;
    if (heading.level <= level) level = 0;
    if (!level && SHARED.test(heading.title)) level = heading.level;
    if (level)
      spans.push({
        start: heading.start,
        end: Math.min(nextTask, headings[index + 1]?.start ?? Infinity),
      });
  }
  return sharesRest ? [...spans, { start: rest, end: source.length }] : spans;
}

const without = (span: Span, hole: Span | undefined): Span[] =>
  !hole || hole.end <= span.start || span.end <= hole.start
    ? [span]
    : [
        { start: span.start, end: Math.max(span.start, hole.start) },
        { start: Math.min(hole.end, span.end), end: span.end },
      ];
