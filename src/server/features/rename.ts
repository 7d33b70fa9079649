import {
  LSPErrorCodes,
  ResponseError,
  type Range,
  type WorkspaceEdit,
} from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import {
  applyEdits,
  contains,
  groupBy,
  taskLabel,
  uniqueBy,
  type TextEdit,
} from '../../engine/api/basics';
import {
  normalizePath,
  parsePlan,
  readExecutionMode,
  readYaml,
  type Plan,
} from '../../engine/api/plans';
import { toRange, toWorkspaceEdit } from '../convert';
import { occurrencesAt, occurrencesIn, type Occurrence } from '../occurrences';
import type { OpenPlan } from '../open-files';

const refuse = (message: string) => new ResponseError(LSPErrorCodes.RequestFailed, message);

export function prepareRename(
  open: OpenPlan,
  offset: number,
): { range: Range; placeholder: string } | null {
  const { here } = occurrencesAt(open.plan, offset);
  return here?.idSpan ? { range: toRange(open.document, here.idSpan), placeholder: here.id } : null;
}

/**
 * Renames a task or a workstream. The result is parsed first, and a rename that would change the
 * plan's order is refused.
 */
export function rename(
  { plan, document, context }: OpenPlan,
  offset: number,
  newName: string,
  config: TextDocument | undefined,
): WorkspaceEdit | null {
  const { here, all } = occurrencesAt(plan, offset);
  if (!here) return null;
  const [every, id] = [occurrencesIn(plan), newName.trim()];
  if (id === here.id) return {};
  if (every.some((other) => other.declares && other.kind === here.kind && other.id === id)) {
    throw refuse(`Another ${here.kind} has the id ${id} already.`);
  }
  // If two tasks share an id, only the heading at the cursor is renamed, which separates them.
  const isDuplicate = here.declares && all.filter(({ declares }) => declares).length > 1;
  const renamed = isDuplicate ? [here] : all;
  const direct = uniqueBy(
    renamed.flatMap(({ idSpan }) => idSpan ?? []),
    ({ start }) => start,
  ).map((span) => ({ span, text: id }));
  const newId = (kind: string, old: string) => (kind === here.kind && old === here.id ? id : old);
  const preservesMeaning = (edits: TextEdit[]) => {
    const after = parsePlan(applyEdits(plan.text, edits));
    return isDuplicate
      ? occurrencesIn(after).some((other) => other.declares && other.id === id)
      : meaningOf(after, (_, same) => same) === meaningOf(plan, newId);
  };
  const edits = [withRangesSpeltOut(direct, renamed, every, newId), direct].find(preservesMeaning);
  if (!edits) {
    const examples = here.kind === 'task' ? '7, 2.1, 3a or A1' : 'api or web-app';
    throw refuse(
      `With the id "${id}" the plan would no longer read the same. Try one like ${examples}.`,
    );
  }
  const inConfig =
    config && here.kind === 'task' && !isDuplicate
      ? sequentialEdits(config.getText(), context.planPath, here.id, id)
      : [];
  return {
    changes: {
      ...toWorkspaceEdit(document, edits).changes,
      ...(config && inConfig.length > 0 && toWorkspaceEdit(config, inConfig).changes),
    },
  };
}

type NewId = (kind: Occurrence['kind'], id: string) => string;

const meaningOf = (plan: Plan, newId: NewId) =>
  JSON.stringify([
    occurrencesIn(plan).map(({ kind, id }) => newId(kind, id)),
    plan.tasks.map(({ formatNeeds }) => formatNeeds?.map((id) => newId('task', id))),
    readExecutionMode(plan).diagnostics.length,
  ]);

/**
 * Expands each range that contains the renamed task into a list. If Task 2 were renamed to 7,
 * "Tasks 1-2" would become "Tasks 1-7", and "Tasks 1-3" would no longer include it.
 */
function withRangesSpeltOut(
  edits: TextEdit[],
  renamed: Occurrence[],
  every: Occurrence[],
  newId: NewId,
): TextEdit[] {
  const sharing = groupBy(every, ({ span }) => span.start);
  const ranges = uniqueBy(renamed, ({ span }) => span.start).flatMap(({ span }) => {
    const members = uniqueBy(sharing.get(span.start) ?? [], ({ id }) => id);
    // Words such as "all previous tasks" name no id, and so stay true.
    if (members.length < 2 || !members.some(({ idSpan }) => idSpan)) return [];
    return { span, text: members.map(({ kind, id }) => taskLabel(newId(kind, id))).join(', ') };
  });
  const isInRange = ({ span }: TextEdit) =>
    ranges.some((range) => contains(range.span, span.start));
  return [...ranges, ...edits.filter((edit) => !isInRange(edit))];
}

/**
 * Renames the task in the config's `planloom.sequential`, which would otherwise stop ordering it.
 */
function sequentialEdits(
  text: string,
  planPath: string | undefined,
  from: string,
  to: string,
): TextEdit[] {
  const { itemsAt, spanOf, writtenAt } = readYaml(text, { start: 0, end: text.length });
  return itemsAt(['planloom', 'sequential'])
    .filter((entry) => normalizePath(writtenAt([...entry, 'plan']) ?? '') === planPath)
    .flatMap((entry) => itemsAt([...entry, 'tasks']))
    .filter((task) => writtenAt(task) === from)
    .map((task) => ({ span: spanOf(task), text: to }));
}
