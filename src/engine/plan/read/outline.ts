import { parser } from '@lezer/markdown';
import type { Span } from '../plan';
import type { Document } from './document';
import { withoutEchoes } from './echoes';
import { lineFrom } from './source';
import { readTaskTitle, type TaskTitle } from './task-heading';

export interface Heading extends Span {
  level: number;
  /** As written, without the `#` marks. */
  title: string;
  task: TaskTitle | undefined;
  /** The id of the earlier task that its text adds to. */
  amends?: string;
}

// Inline marks are most of a parse and none of the structure. An HTML block would hide the
// headings after a `<details>`.
const blockParser = Object.assign(parser.configure({ remove: ['HTMLBlock', 'LinkReference'] }), {
  parseInline: () => [],
});

const CONTAINERS = new Set(['Document', 'BulletList', 'OrderedList', 'ListItem']);

/** The document's own headings: not those inside a quotation. */
export function findHeadings({ prose, lines, fences }: Document): Heading[] {
  const headings: Heading[] = [];
  blockParser.parse(prose, [], around(fences, prose.length)).iterate({
    enter({ name, from }) {
      if (!name.includes('Heading')) return CONTAINERS.has(name);
      const heading = headingAt(prose, from, Number(name.at(-1)));
      // A rule typed right under a paragraph makes a heading that nobody meant.
      if (name !== 'SetextHeading2' || heading.task?.separated) headings.push(heading);
      return false;
    },
  });
  // "###Task 2" is no heading to Markdown, but it is a task to its author.
  for (const { text, start, indent } of lines) {
    const hashes = indent === 0 && /^#{2,6}(?=\p{L})/u.exec(text)?.[0];
    const heading = hashes && headingAt(prose, start, hashes.length);
    if (heading && heading.task) headings.push(heading);
  }
  return withoutEchoes(headings.sort((a, b) => a.start - b.start));
}

/** Code is most of a plan, and the parser need not step through its blanks. */
const around = (fences: Span[], length: number) =>
  [...fences, { start: length }].map(({ start }, index) => ({
    from: (fences[index - 1]?.end ?? 1) - 1,
    to: start,
  }));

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
