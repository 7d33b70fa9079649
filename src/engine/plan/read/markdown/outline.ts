import { parser } from '@lezer/markdown';
import { diagnostic, type Diagnostic, type Fix } from '../../../base/diagnostic';
import { lineEnding, type Span, type TextEdit } from '../../../base/text';
import type { TaskHeading } from '../../plan';
import { AMENDMENT_WORDS, REPORT_WORDS, wholeWord } from '../vocabulary';
import type { Document } from './document';
import type { Fence } from './fences';
import { isAdjacent, lineFrom, lineStart, spanOf, trimmed, within } from './lines';
import { PHASE, readTaskTitle, type Heading } from './task-heading';

const REPORT = new RegExp(`^${wholeWord(REPORT_WORDS)}`, 'i');
const AMENDMENTS = new RegExp(`^(?!.*${PHASE}).*${wholeWord(AMENDMENT_WORDS)}`, 'i');

/** Keeps a heading that repeats an id, such as "Task 2 results", from counting as a task. */
function withoutRepeatedIds(headings: Heading[]): Heading[] {
  const title = numberedTitle(headings);
  const [seen, amendable] = [new Set<string>(), new Set<string>()];
  let current: Heading | undefined;
  let amendments: Heading | undefined;
  return headings.map((heading) => {
    const { task, level } = heading;
    if (amendments && level <= amendments.level) amendments = undefined;
    if (!task && level > 1 && AMENDMENTS.test(heading.title)) amendments ??= heading;
    if (!task) return heading;
    if (amendments && amendable.has(task.id))
      return { ...heading, task: undefined, amends: task.id };
    if (!amendments) amendable.add(task.id);
    const isUnderItself = current?.task?.id === task.id && current.level < level;
    const isReport = seen.has(task.id) && !task.separated && REPORT.test(task.name);
    if (heading === title || isUnderItself || isReport) return { ...heading, task: undefined };
    current = heading;
    seen.add(task.id);
    return heading;
  });
}

/**
 * Finds a document title that looks like a task: "# Task 7: Exports", above tasks that are not 7.1
 * and 7.2.
 */
function numberedTitle([first, ...others]: Heading[]): Heading | undefined {
  const id = first?.level === 1 ? first.task?.id : undefined;
  const tasks = others.filter(({ task }) => task);
  const isTitle =
    id &&
    tasks.length > 0 &&
    tasks.every(
      ({ level, task }) =>
        level > 1 && !(task?.id.startsWith(id) && /^\D/.test(task.id.slice(id.length))),
    );
  return isTitle ? first : undefined;
}

// Inline parsing is skipped, since it is slow and does not affect structure. HTML blocks are off,
// since one would hide the headings after a `<details>`.
const blockParser = Object.assign(parser.configure({ remove: ['HTMLBlock', 'LinkReference'] }), {
  parseInline: () => [],
});

const CONTAINERS = new Set(['Document', 'BulletList', 'OrderedList', 'ListItem']);

const ATX = /^#{1,6}(?= |$)/;
/** Lines that match these patterns may be headings, depending on the blocks around them. */
const MAYBE_HEADING = /^(?:(?:[-*+]|\d{1,9}[.)])\s+){0,8}#/;
const UNDERLINE = /^(?:=+|-+)$/;

/** The document's own headings: not those inside a quotation. */
export function findHeadings({ prose, lines }: Document): Heading[] {
  const headings: Heading[] = [];
  // An unindented heading ends every block, so only the stretches with an ambiguous line need the
  // parser.
  let [from, inDoubt] = [0, false];
  const endStretch = (end: number) => {
    if (inDoubt) for (const heading of parsedHeadings(prose, from, end)) headings.push(heading);
    inDoubt = false;
  };
  for (const [index, line] of lines.entries()) {
    const { text, start, indent } = line;
    const marks = indent === 0 ? ATX.exec(text)?.[0] : undefined;
    if (marks) {
      endStretch(start);
      headings.push(headingAt(prose, start, marks.length));
      from = line.end;
      continue;
    }
    const above = lines[index - 1];
    inDoubt ||=
      MAYBE_HEADING.test(text) ||
      (UNDERLINE.test(text) && !!above && isAdjacent(prose, above, line));
    // "###Task 2" is not a heading in Markdown, but its author meant it as a task.
    const hashes = indent === 0 && text[0] === '#' && /^#{2,6}(?=\p{L})/u.exec(text)?.[0];
    const heading = hashes && headingAt(prose, start, hashes.length);
    if (heading && heading.task) headings.push(heading);
  }
  endStretch(prose.length);
  return withoutRepeatedIds(headings.sort((a, b) => a.start - b.start));
}

function parsedHeadings(prose: string, start: number, end: number): Heading[] {
  const headings: Heading[] = [];
  blockParser.parse(prose.slice(start, end)).iterate({
    enter({ name, from }) {
      if (!name.includes('Heading')) return CONTAINERS.has(name);
      const heading = headingAt(prose, start + from, Number(name.at(-1)));
      // A rule typed right under a paragraph makes a heading that nobody meant.
      if (name !== 'SetextHeading2' || heading.task?.separated) headings.push(heading);
      return false;
    },
  });
  return headings;
}

function headingAt(prose: string, from: number, level: number): Heading {
  const { start, end, text } = lineFrom(prose, from);
  const marked = text.replace(/^#+\s*/, '');
  const title = marked.replace(/\s#+$/, '').trimEnd();
  const task = readTaskTitle(title, start + text.length - marked.length);
  return { start, end, level, title, task };
}

/** What a Markdown renderer would show as fenced code. */
function renderedFences(source: string): Span[] {
  const fences: Span[] = [];
  blockParser.parse(source).iterate({
    enter({ name, from, to }) {
      if (name === 'FencedCode') fences.push({ start: from, end: to });
    },
  });
  return fences;
}

/** One warning for each fence that makes other Markdown tools show a task as code. */
export function brokenFenceWarnings(document: Document, tasks: TaskHeading[]): Diagnostic[] {
  const broken = document.fences.filter(({ close, nested }) => !close || nested.length > 0);
  if (broken.length === 0) return [];
  const headings = tasks
    .map(({ id, heading }) => ({ id, ...heading }))
    .sort((a, b) => a.start - b.start);
  // Most broken fences end before the next task, so check that cheaply before parsing the whole
  // document.
  const hidesTask = ({ start, end }: Span, index: number) => {
    const from = headings[index - 1]?.start ?? 0;
    if (within(broken, { start: from, end: start }).length === 0) return false;
    const stretch = document.source.slice(from, end);
    return renderedFences(stretch).some((fence) => from + fence.end > start);
  };
  if (!headings.some(hidesTask)) return [];
  const hidden = renderedFences(document.source).flatMap((fence) => within(headings, fence));
  let from = 0;
  return hidden.flatMap((task) => {
    const cause = within(broken, { start: from, end: task.start }).at(-1);
    from = task.start;
    if (!cause) return [];
    const message = cause.close
      ? `This fence holds another as long as itself, so Markdown shows task ${task.id} as code. Lengthen the outer fence.`
      : `This fence is never closed, so Markdown shows task ${task.id} as code. Close it.`;
    const fix = (): Fix => ({
      title: cause.close ? 'Lengthen the fence' : 'Close the fence',
      // Another broken fence would pair with the new mark, so all are fixed at once.
      edits: broken.flatMap((fence) => repair(document, fence)),
    });
    return diagnostic('broken-fence', spanOf(cause.open), message, {
      related: [{ span: spanOf(task), message: `Task ${task.id} is still read as a task.` }],
      fixes: () => [fix()],
    });
  });
}

function repair({ text, source }: Document, fence: Fence): TextEdit[] {
  const { open, close, nested } = fence;
  const longest = nested.reduce((most, { marker }) => Math.max(most, marker.length), 0);
  const marker = open.marker.padEnd(longest + 1, open.marker);
  if (close) return [open, close].map((mark) => ({ span: spanOf(mark), text: marker }));
  const { end } = trimmed(source, fence);
  const indentation = source
    .slice(lineStart(source, open.start), open.start)
    .replace(/[^\t>]/g, ' ');
  const closing = { span: { start: end, end }, text: lineEnding(text) + indentation + marker };
  return marker === open.marker ? [closing] : [{ span: spanOf(open), text: marker }, closing];
}
