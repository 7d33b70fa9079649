import { parser } from '@lezer/markdown';
import type { Span } from '../plan';
import { lineFrom } from './source';
import { readTaskTitle, type TaskTitle } from './task-heading';

export interface Heading extends Span {
  level: number;
  /** As written, without the `#` marks. */
  title: string;
  task: TaskTitle | undefined;
}

// Inline marks are most of a parse and none of the structure. An HTML block would hide the
// headings after a `<details>`.
const blockParser = Object.assign(parser.configure({ remove: ['HTMLBlock', 'LinkReference'] }), {
  parseInline: () => [],
});

/** The document's own headings: not those inside a quotation. */
export function findHeadings(prose: string): Heading[] {
  const headings: Heading[] = [];
  blockParser.parse(prose).iterate({
    enter({ name, from }) {
      if (!name.includes('Heading')) return name !== 'Blockquote';
      const line = lineFrom(prose, from);
      const level = Number(name.at(-1));
      const underlined = name.startsWith('Setext');
      const marked = line.text.slice(underlined ? 0 : level).trimStart();
      const title = marked.replace(/\s#+$/, '').trimEnd();
      const task = readTaskTitle(title, line.start + line.text.length - marked.length);
      // A rule typed right under a paragraph makes a heading that nobody meant.
      if (!underlined || task || level === 1)
        headings.push({ start: line.start, end: line.end, level, title, task });
      return false;
    },
  });
  return headings;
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
