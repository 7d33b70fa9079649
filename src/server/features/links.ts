import { join } from 'node:path';
import type { DocumentLink } from 'vscode-languageserver';
import { URI } from 'vscode-uri';
import { uniqueBy } from '../../engine/base/collections';
import { isOutsideRepository, normalizePath } from '../../engine/plan/paths';
import { toRange } from '../convert';
import type { OpenPlan } from '../open-files';
import { writtenWorkstreams } from '../workstreams';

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
