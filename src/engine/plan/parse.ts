import { diagnostic } from '../base/diagnostic';
import { isPlan, looksLikePlan } from './detect';
import { EMPTY_PLAN, type Plan } from './plan';
import { findLayout } from './read/formats/formats';
import { headingSections, type Layout } from './read/formats/plan-format';
import { likenessToPlan } from './read/formats/signs';
import { checkLength, checkTaskCount, entryAllowance, TooLarge } from './read/limits';
import { readDocument, type Document } from './read/markdown/document';
import { around, trimmed } from './read/markdown/lines';
import { brokenFenceWarnings, findHeadings } from './read/markdown/outline';
import type { Heading } from './read/markdown/task-heading';
import { unreadDependencies } from './read/references/reference-items';
import { readTasks } from './read/tasks';
import { unreadTasks } from './read/unread-tasks';
import { plainText, SHARED_SECTION_WORDS, wholeWord } from './read/vocabulary';

/** Parses a plan. It never throws: text that is not a plan gives a plan with no tasks. */
export function parsePlan(text: string): Plan {
  try {
    return readPlan(text);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    const diagnostics = [diagnostic('too-large', error.span, error.message)];
    return { ...EMPTY_PLAN, text, isPlan: looksLikePlan(text), diagnostics };
  }
}

function readPlan(text: string): Plan {
  checkLength(text);
  const document = readDocument(text);
  const headings = findHeadings(document);
  const spend = entryAllowance();
  const headed = headingSections(document.prose, headings);
  const layout = findLayout({ document, headings, headed, spend });
  const { sections, frame } = layout;
  checkTaskCount(sections);
  const titled = headings.find(({ level, task }) => level === 1 && !task);
  const title = frame ? frame.title : titled && plainText(titled.title);
  const { tasks, groups } = readTasks(document, layout, title, spend);
  const inMarkdown = () => [
    ...brokenFenceWarnings(document, sections),
    ...unreadTasks(document, headings, layout),
    ...unreadDependencies(document, tasks),
  ];
  return {
    text,
    format: layout.name,
    // A note called "Plan" is not a plan if none of its numbered parts is a task.
    isPlan:
      isPlan(document) &&
      (sections.length > 0 || !!document.executionMode || likenessToPlan(document) !== 'loose'),
    isGuess: layout.isGuess ?? false,
    title,
    tasks,
    groups,
    shared: sharedSpans(document, headings, layout),
    executionModeSection: document.executionMode,
    waveIds: layout.waveIds ?? [],
    diagnostics: [...(layout.diagnostics ?? []), ...(frame ? [] : inMarkdown())],
  };
}

const SHARED = new RegExp(wholeWord(SHARED_SECTION_WORDS), 'i');

/** The parts of the plan that every agent receives. */
function sharedSpans({ source, executionMode }: Document, headings: Heading[], layout: Layout) {
  return (layout.frame?.shared ?? outsideTasks(source, headings, layout))
    .flatMap((span) => around(span, executionMode?.span))
    .map((span) => trimmed(source, span))
    .filter(({ start, end }) => start < end);
}

/** The text above the first task, followed by each section of constraints outside the tasks. */
function outsideTasks(source: string, headings: Heading[], { sections, sharesRest }: Layout) {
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
    const end = Math.min(nextTask, headings[index + 1]?.start ?? Infinity);
    if (level) spans.push({ start: heading.start, end });
  }
  return sharesRest ? [...spans, { start: rest, end: source.length }] : spans;
}
