import { join } from 'node:path';
import type { DocumentLink, Location } from 'vscode-languageserver';
import { URI } from 'vscode-uri';
import { uniqueBy } from '../../engine/api/basics';
import { isOutsideRepository, lineEnd, lineStart, normalizePath } from '../../engine/api/plans';
import { toLocation, toRange } from '../convert';
import { occurrencesAt, writtenWorkstreams } from '../occurrences';
import type { OpenPlan } from '../open-files';

export function definition(open: OpenPlan, offset: number): Location[] {
  return occurrencesAt(open.plan, offset)
    .all.filter(({ declares }) => declares)
    .map(({ idSpan, span }) => toLocation(open.document, idSpan ?? span));
}

/**
 * Finds the references to a task or a workstream. With `wholeHeading`, a task's declaration covers
 * its whole heading line. VS Code's Markdown extension reports that line too, and VS Code removes
 * duplicates only if their ranges are equal.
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

/** Links each listed path that exists in the repository. `a.ts:42-60` opens at line 42. */
export function links({ document, plan, context: { files } }: OpenPlan): DocumentLink[] {
  if (!files) return [];
  const scopes = writtenWorkstreams(plan).flatMap(({ scope }) => scope);
  const existing = [
    ...plan.tasks.flatMap((task) => task.files),
    ...scopes.map(({ value, span }) => ({ path: value, span })),
  ]
    .map(({ path, span }) => ({ path: normalizePath(path, files.root), span }))
    .filter(({ path }) => !isOutsideRepository(path) && files.exists(path));
  return uniqueBy(existing, ({ span }) => span.start).map(({ path, span }) => {
    const line = /^[^\s`]*:L?(\d+)/.exec(plan.text.slice(span.start, span.end + 10))?.[1];
    const target = URI.file(join(files.root, path)).with({ fragment: line ? `L${line}` : '' });
    return { range: toRange(document, span), target: target.toString() };
  });
}
