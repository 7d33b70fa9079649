import type { Span } from '../../../base/text';
import type { ExecutionModeSection } from '../../plan';
import { findExecutionMode } from './execution-mode';
import { findFences, type Fence } from './fences';
import { blank, linesOf, normalize, type Line } from './lines';

/** Three views of one text, all with the same offsets. */
export interface Document {
  text: string;
  /** With one kind of space and of line ending. */
  source: string;
  /** As `source`, with fences, comments and the Execution Mode's YAML blanked. */
  prose: string;
  /** The lines of `prose` that are not blank. */
  lines: Line[];
  fences: Fence[];
  executionMode: ExecutionModeSection | undefined;
}

export function readDocument(text: string): Document {
  const source = normalize(text);
  const fences = findFences(source);
  const unfenced = blank(source, fences);
  const prose = blank(unfenced, findComments(unfenced));
  const lines = linesOf(prose);
  const executionMode = findExecutionMode({ source, prose, lines, fences });
  if (!executionMode) return { text, source, prose, lines, fences, executionMode };
  const { yaml } = executionMode;
  const outside = lines.filter(({ start }) => start < yaml.start || yaml.end <= start);
  return { text, source, prose: blank(prose, [yaml]), lines: outside, fences, executionMode };
}

/** The HTML comments that start a line. A comment that never ends hides nothing. */
function findComments(text: string): Span[] {
  const comments: Span[] = [];
  for (let start = text.indexOf('<!--'), from; start >= 0; start = text.indexOf('<!--', from)) {
    from = start + 4;
    if (!/(?:^|\n) {0,3}$/.test(text.slice(Math.max(0, start - 5), start))) continue;
    from = text.indexOf('-->', start) + 3;
    if (from < start + 3) break;
    comments.push({ start, end: from });
  }
  return comments;
}
