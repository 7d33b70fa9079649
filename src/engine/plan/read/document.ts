import type { ExecutionModeSection, Span } from '../plan';
import { findExecutionMode } from './execution-mode';
import { findFences, type Fence } from './fences';
import { blank, normalize } from './source';

/** Three views of one text, all with the same offsets. */
export interface Document {
  text: string;
  /** With one kind of space and of line ending. */
  source: string;
  /** As `source`, with fences, comments and the Execution Mode's YAML blanked. */
  prose: string;
  fences: Fence[];
  executionMode: ExecutionModeSection | undefined;
}

export function readDocument(text: string): Document {
  const source = normalize(text);
  const fences = findFences(source);
  const unfenced = blank(source, fences);
  const prose = blank(unfenced, findComments(unfenced));
  const executionMode = findExecutionMode({ source, prose, fences });
  return {
    text,
    source,
    fences,
    executionMode,
    prose: executionMode ? blank(prose, [executionMode.yaml]) : prose,
  };
}

/** A comment that never ends hides nothing. */
function findComments(text: string): Span[] {
  const comments: Span[] = [];
  const opening = /^ {0,3}<!--/gm;
  for (let match; (match = opening.exec(text));) {
    const close = text.indexOf('-->', match.index);
    if (close < 0) break;
    opening.lastIndex = close + 3;
    comments.push({ start: match.index, end: close + 3 });
  }
  return comments;
}
