import { slice, type Span } from '../../../base/text';
import type { CodeBlock, ExecutionModeSection } from '../../plan';
import { anyOf, EXECUTION_MODE_TITLES } from '../vocabulary';
import { findFences, type Fence } from './fences';
import {
  blank,
  isAdjacent,
  lineEnd,
  lineFrom,
  linesOf,
  lineStart,
  normalize,
  spanOf,
  trimmed,
  within,
  type Line,
} from './lines';

type Views = Pick<Document, 'source' | 'prose' | 'lines' | 'fences'>;

const HEADING = new RegExp(
  `^#{1,6} [^\\p{L}\\n]{0,12}${anyOf(EXECUTION_MODE_TITLES)}[*_ \\t#]{0,20}(?:[(:—–][^\\n]{0,60})?$`,
  'iu',
);
const KEY = /^[ \t]{0,8}(?:mode|team|workstreams|pr_strategy)[ \t]{0,8}:/im;
const YAML_LINE = /^(?:[a-z_-]+:|- |#|[\]}])/;

/**
 * Finds the Execution Mode section. A section with that heading but none of the keys is ignored as
 * prose.
 */
function findExecutionMode(views: Views): ExecutionModeSection | undefined {
  const { source, prose, lines, fences } = views;
  let searched = 0;
  for (const line of lines) {
    if (line.start < searched || !HEADING.test(line.text)) continue;
    searched = nextHeading(prose, line.end);
    const section = underHeading(views, spanOf(line), { start: line.end, end: searched });
    if (section) return section;
  }
  for (const fence of fences) {
    const { start, end } = trimmed(source, contentOf(source, fence));
    const first = start < end && source[start] === '#' ? lineFrom(source, start) : undefined;
    const section = first && HEADING.test(first.text) && insideFence(views, spanOf(first), fence);
    if (section) return section;
  }
  return undefined;
}

function nextHeading(prose: string, from: number): number {
  const pattern = /^ {0,3}#{2,6}[ \t]/gm;
  pattern.lastIndex = from;
  return pattern.exec(prose)?.index ?? prose.length;
}

function contentOf(source: string, fence: Fence, after = fence.open.end): Span {
  const end = fence.close ? lineStart(source, fence.close.start) : fence.end;
  return { start: Math.min(lineEnd(source, after) + 1, end), end };
}

/** Reads a section written inside a fence. If a task's steps follow, it is only an example. */
function insideFence(
  { source, prose }: Views,
  heading: Span,
  fence: Fence,
): ExecutionModeSection | undefined {
  const yaml = contentOf(source, fence, heading.end);
  if (!KEY.test(slice(source, yaml)) || /^ {0,8}(?:```|~~~)/m.test(slice(source, yaml)))
    return undefined;
  const [after = ''] = prose.slice(fence.end, fence.end + 2000).split(/^ {0,3}#{1,6} /m);
  return /^ *(?:[-*+] \[.\]|\*\*Step)/m.test(after)
    ? undefined
    : { heading, span: spanOf(fence), yaml };
}

function underHeading(
  { source, prose, fences, ...views }: Views,
  heading: Span,
  rest: Span,
): ExecutionModeSection | undefined {
  const lines = within(views.lines, rest);
  const first = lines.findIndex(({ text }) => KEY.test(text));
  const inside = within(fences, rest);
  const fence =
    inside.find((each) => KEY.test(slice(source, contentOf(source, each)))) ??
    inside.find(({ open }) => first < 0 && /^ya?ml/i.test(open.info));
  const from = (end: number) => ({ heading, span: { start: heading.start, end } });
  if (fence) return { ...from(fence.end), yaml: contentOf(source, fence) };
  if (first < 0) return undefined;

  const stop = lines.findIndex(
    ({ text, indent }, index) => index > first && indent === 0 && !YAML_LINE.test(text),
  );
  const block = lines.slice(first, stop < 0 ? undefined : stop);
  // A closing line that starts with `#` is the next heading, not a comment.
  const end = block.findLast(({ text }) => !text.startsWith('#'))?.end ?? rest.end;
  return { ...from(end), yaml: { start: lineStart(prose, block[0]?.start ?? end), end } };
}

/** Three views of one text, all with the same offsets. */
export interface Document {
  text: string;
  /** The text with its spaces and line endings normalized. */
  source: string;
  /** As `source`, with fences, comments and the Execution Mode's YAML blanked. */
  prose: string;
  /** The lines of `prose` that are not blank. */
  lines: Line[];
  /** The code fences that are not inside an HTML comment. */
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
  const document = { text, source, prose, lines, fences, comments, executionMode };
  if (!executionMode) return document;
  const { yaml } = executionMode;
  const outside = lines.filter(({ start }) => start < yaml.start || yaml.end <= start);
  return { ...document, prose: blank(prose, [yaml]), lines: outside };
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

/** The code has `\n` line endings and none of its fence's indentation, so a shell can run it. */
export function codeBlock({ text, source }: Document, fence: Fence): CodeBlock {
  const { open, close } = fence;
  const end = close ? lineStart(source, close.start) : fence.end;
  const code = text.slice(lineEnd(source, open.end) + 1, end).replace(/\r\n?/g, '\n');
  const lines = close ? code.slice(0, -1) : code;
  return {
    language: /^[\w+#-]*/.exec(open.info)?.[0].toLowerCase() ?? '',
    code:
      open.column > 0 ? lines.replace(new RegExp(`^[ \\t]{1,${open.column}}`, 'gm'), '') : lines,
    span: spanOf(fence),
  };
}
