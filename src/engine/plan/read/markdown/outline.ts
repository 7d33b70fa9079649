import { parser } from '@lezer/markdown';
import type { Span } from '../../../base/text';
import type { Document } from './document';
import { withoutEchoes } from './echoes';
import { isAdjacent, lineFrom } from './lines';
import { readTaskTitle, type Heading } from './task-heading';

// Inline marks are most of a parse and none of the structure. An HTML block would hide the
// headings after a `<details>`.
const blockParser = Object.assign(parser.configure({ remove: ['HTMLBlock', 'LinkReference'] }), {
  parseInline: () => [],
});

const CONTAINERS = new Set(['Document', 'BulletList', 'OrderedList', 'ListItem']);

const ATX = /^#{1,6}(?= |$)/;
/** Whether these make a heading depends on the lists and paragraphs around them. */
const DOUBTFUL = /^(?:(?:[-*+]|\d{1,9}[.)])\s+){0,8}#/;
const UNDERLINE = /^(?:=+|-+)$/;

/** The document's own headings: not those inside a quotation. */
export function findHeadings({ prose, lines }: Document): Heading[] {
  const headings: Heading[] = [];
  // A heading at the margin ends every block, so only a stretch with a doubtful line is parsed.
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
      DOUBTFUL.test(text) || (UNDERLINE.test(text) && !!above && isAdjacent(prose, above, line));
    // "###Task 2" is no heading to Markdown, but it is a task to its author.
    const hashes = indent === 0 && text[0] === '#' && /^#{2,6}(?=\p{L})/u.exec(text)?.[0];
    const heading = hashes && headingAt(prose, start, hashes.length);
    if (heading && heading.task) headings.push(heading);
  }
  endStretch(prose.length);
  return withoutEchoes(headings.sort((a, b) => a.start - b.start));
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
  return {
    start,
    end,
    level,
    title,
    task: readTaskTitle(title, start + text.length - marked.length),
  };
}

/** What a Markdown renderer would show as fenced code. */
export function renderedFences(source: string): Span[] {
  const fences: Span[] = [];
  blockParser.parse(source).iterate({
    enter({ name, from, to }) {
      if (name === 'FencedCode') fences.push({ start: from, end: to });
    },
  });
  return fences;
}
