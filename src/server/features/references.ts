import type { Location } from 'vscode-languageserver';
import { uniqueBy } from '../../engine/base/collections';
import { lineEnd } from '../../engine/plan/graph/edits';
import { lineStart } from '../../engine/plan/read/markdown/lines';
import { toLocation } from '../convert';
import { occurrencesAt } from '../occurrences';
import type { OpenPlan } from '../open-files';

/**
 * With `wholeHeading`, a task is declared by its heading's whole line. VS Code's Markdown support
 * lists that line too, and only equal ranges count as one.
 */
export function references(
  open: OpenPlan,
  offset: number,
  withDeclaration: boolean,
  wholeHeading: boolean,
): Location[] {
  const { text } = open.plan;
  const spans = occurrencesAt(open.plan, offset)
    .all.filter(({ declares }) => withDeclaration || !declares)
    .map(({ idSpan, span, declares, kind }) =>
      wholeHeading && declares && kind === 'task'
        ? { start: lineStart(text, span.start), end: lineEnd(text, span.start) }
        : (idSpan ?? span),
    );
  return uniqueBy(spans, ({ start }) => start).map((span) => toLocation(open.document, span));
}
