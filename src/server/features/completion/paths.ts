import { CompletionItemKind } from 'vscode-languageserver';
import { applyEdits, contains, unique, type Span } from '../../../engine/api/basics';
import {
  isGlob,
  isOutsideRepository,
  normalizePath,
  parsePlan,
  ROOT,
} from '../../../engine/api/plans';
import type { OpenPlan } from '../../open-files';
import type { Suggestion } from './suggestion';

const PROBE = 'planloom/cursor.ts';

/** Completes a path wherever the plan reader would count it among the task's files. */
export function listedPaths(open: OpenPlan, offset: number, before: string): Suggestion[] {
  const { text, tasks } = open.plan;
  if (!tasks.some(({ body }) => contains(body, offset))) return [];
  const inCode = before.split('`').length % 2 === 0;
  const typed = (inCode ? /[^`]*$/ : /[^\s`,*]*$/).exec(before.slice(-300))?.[0] ?? '';
  const span = { start: offset - typed.length, end: offset };
  if (!inCode && /[`*]/.test(text.charAt(span.start - 1))) return [];
  const rest = /^[^\s`,:]*/.exec(text.slice(offset, offset + 300))?.[0] ?? '';
  const probe = { span: { start: span.start, end: offset + rest.length }, text: PROBE };
  const isEntry = parsePlan(applyEdits(text, [probe])).tasks.some(({ files }) =>
    files.some(({ path, span: at }) => path === PROBE && contains(at, span.start)),
  );
  if (!isEntry) return [];
  const isUnclosed = inCode && !/^[^`\n]*`/.test(text.slice(offset, offset + 300));
  return paths(open, probe.span, offset).map((path) =>
    isUnclosed && !path.continues && path.span.end === probe.span.end
      ? { ...path, text: `${path.label}\`` }
      : path,
  );
}

/**
 * Suggests the entries of the folder typed so far, both those on disk and those that the plan will
 * create.
 */
export function paths(
  { plan, graph, context }: OpenPlan,
  word: Span,
  offset: number,
): Suggestion[] {
  const typed = plan.text.slice(word.start, offset).replace(/[^/\\]*$/, '');
  const folder = normalizePath(typed, context.files?.root);
  if (isOutsideRepository(folder)) return [];
  const prefix = folder === ROOT ? '' : folder;
  const onDisk = context.files?.list(prefix) ?? [];
  const planned = graph.tasks
    .flatMap(({ creates }) => creates)
    .filter(
      (path) =>
        path.startsWith(prefix) &&
        !isGlob(path) &&
        path !== prefix + plan.text.slice(word.start + typed.length, word.end),
    )
    .flatMap((path) => /^[^/]+\/?/.exec(path.slice(prefix.length))?.[0] ?? []);
  const restOfName = /^[^/\\]*[/\\]?/.exec(plan.text.slice(offset, word.end))?.[0] ?? '';
  const span = { start: word.start + typed.length, end: offset + restOfName.length };
  const isFolder = (name: string) => name.endsWith('/');
  const existing = new Set(onDisk);
  return unique([...onDisk, ...planned])
    .sort((a, b) => Number(isFolder(b)) - Number(isFolder(a)) || a.localeCompare(b))
    .map((name) => ({
      label: name,
      kind: isFolder(name) ? CompletionItemKind.Folder : CompletionItemKind.File,
      detail: existing.has(name) ? undefined : 'created by this plan',
      span,
      continues: isFolder(name),
    }));
}
