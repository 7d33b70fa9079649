import type { Span } from '../../../base/text';
import type { ExecutionModeSection } from '../../plan';
import { findExecutionMode } from './execution-mode';
import { findFences, type Fence } from './fences';
import { blank, isAdjacent, linesOf, normalize, within, type Line } from './lines';

/** Three views of one text, all with the same offsets. */
export interface Document {
  text: string;
  /** With one kind of space and of line ending. */
  source: string;
  /** As `source`, with fences, comments and the Execution Mode's YAML blanked. */
  prose: string;
  /** The lines of `prose` that are not blank. */
  lines: Line[];
  /** Those outside comments. */
  fences: Fence[];
  comments: Span[];
  executionMode: ExecutionModeSection | undefined;
}

export function readDocument(text: string): Document {
  const source = normalize(text);
  const all = findFences(source);
  const unfenced = blank(source, all);
  const comments = findComments(unfenced);
  const commentedOut = new Set(comments.flatMap((comment) => within(all, comment)));
  const fences = all.filter((fence) => !commentedOut.has(fence));
  const prose = blank(unfenced, comments);
  const lines = linesOf(prose);
  const executionMode = findExecutionMode({ source, prose, lines, fences });
  if (!executionMode) return { text, source, prose, lines, fences, comments, executionMode };
  const { yaml } = executionMode;
  const outside = lines.filter(({ start }) => start < yaml.start || yaml.end <= start);
  return {
    text,
    source,
    prose: blank(prose, [yaml]),
    lines: outside,
    fences,
    comments,
    executionMode,
  };
}

/** The HTML comments that start a line. A comment that never ends hides nothing. */
function findComments(text: string): Span[] {
  const comments: Span[] = [];
  for (let start = text.indexOf('<!--'), from; start >= 0; start = text.indexOf('<!--', from)) {
    from = start + 4;
    if (!/\n[ \t]*$/.test(`\n${text.slice(Math.max(0, start - 17), start)}`.slice(-17))) continue;
    from = text.indexOf('-->', start) + 3;
    if (from < start + 3) break;
    comments.push({ start, end: from });
  }
  return comments;
}

/** The text of each heading, found with no Markdown parser and so only roughly. */
export function titlesIn({ prose, lines }: Document): string[] {
  const isUnderline = (line: Line | undefined, above: Line) =>
    line !== undefined && /^(?:={3,}|-{3,})$/.test(line.text) && isAdjacent(prose, above, line);
  return lines
    .filter(
      (line, index) =>
        line.indent < 4 && (line.text.startsWith('#') || isUnderline(lines[index + 1], line)),
    )
    .map(({ text }) => text.replace(/^#+ */, '').slice(0, 200));
}
