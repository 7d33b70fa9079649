import { contains, lineEnding, slice, type TextEdit, type Span } from '../../base/text';
import { taskLabel } from '../../base/words';
import type { Annotation, Plan, Task, TaskReference } from '../plan';
import { lineStart } from '../read/markdown/lines';

export const insertAt = (offset: number, text: string): TextEdit => ({
  span: { start: offset, end: offset },
  text,
});

export function lineEnd(text: string, offset: number): number {
  const next = text.indexOf('\n', offset);
  if (next === -1) return text.length;
  return next > offset && text[next - 1] === '\r' ? next - 1 : next;
}

/** Makes a task depend on others: in its annotation if it has one, else on a new line. */
export function addDependency(plan: Plan, taskId: string, ...needIds: string[]): TextEdit[] {
  const task = plan.tasks.find(({ id }) => id === taskId);
  if (!task) return [];
  const written = task.annotations.flatMap(({ references }) => references.map(({ id }) => id));
  const added = needIds.filter((id) => !written.includes(id));
  if (added.length === 0) return [];
  const list = added.map(taskLabel).join(', ');
  // An annotation inherited from the group is left alone, since the siblings share it. Another
  // tool's dependency list is also left alone, since that tool must still be able to read it.
  const own = task.annotations.filter(
    ({ span, strict }) => contains(task.body, span.start) && (strict || !task.slot),
  );
  const annotation = own.findLast(({ references }) => references.length > 0);
  if (annotation) return [extend(plan.text, annotation, added)];
  const [none] = own;
  if (!none) return [annotationLine(plan, task, list)];
  return [{ span: none.value, text: none.value.start === none.value.end ? ` ${list}` : list }];
}

/** The rest of a list item's sentence: indented lines that start no bullet and no fence. */
const WRAPPED_LINES = /^(?:[ \t]*\r?\n[ \t]+(?![-*+] |\d+[.)] |```|~~~)\S(?:[^\r\n]*\S)?){0,50}/;

/** Gives an unannotated task a `depends_on` line. */
export const annotationLine = (plan: Plan, task: Task, value: string): TextEdit =>
  fieldLine(plan, task, 'depends_on', value);

/** Writes or changes a task's `**agent:**` line. The name `human` makes the task manual. */
export function setAgent(plan: Plan, taskId: string, name: string): TextEdit[] {
  const task = plan.tasks.find(({ id }) => id === taskId);
  if (!task) return [];
  // A line inherited from the group is left alone, since the siblings share it.
  const own = task.agent && contains(task.body, task.agent.span.start) ? task.agent : undefined;
  return [own ? { span: own.span, text: name } : fieldLine(plan, task, 'agent', name)];
}

/** Adds a line to a task, below its Files list or its heading. */
function fieldLine({ text }: Plan, task: Task, label: string, value: string): TextEdit {
  const [eol, line] = [lineEnding(text), `**${label}:** ${value}`];
  if (task.slot) {
    const { at, form, quoted } = task.slot;
    const written = quoted ? JSON.stringify(value).slice(1, -1) : value;
    return insertAt(
      at,
      form
        .replaceAll('\n', eol)
        .replace('{label}', label)
        .replace('{value}', () => written),
    );
  }
  const heading = text.slice(lineStart(text, task.heading.start), task.heading.end);
  const bullet = /^\s*(?:[-*+]|\d+[.)])\s/.exec(heading)?.[0];
  if (bullet) {
    const wrapped = WRAPPED_LINES.exec(text.slice(task.heading.end, task.body.end))?.[0] ?? '';
    const item = `${eol}${bullet.replace(/\S/g, ' ')}- ${line}`;
    return insertAt(task.heading.end + wrapped.length, item);
  }
  const { filesList = task.heading } = task;
  const end = lineEnd(text, Math.max(filesList.end, task.heading.end));
  const textFollows = /^\r?\n[ \t]*\S/.test(text.slice(end, end + 80));
  return insertAt(end, eol + eol + line + (textFollows ? eol : ''));
}

function extend(text: string, { references }: Annotation, ids: string[]): TextEdit {
  const last = references.at(-1)?.span ?? { start: 0, end: 0 };
  const bare = references.every(({ id, span }) => id === slice(text, span));
  const list = ids.map((id) => `, ${bare ? id : taskLabel(id)}`).join('');
  return insertAt(withComment(text, last).end, list);
}

/** Removes one reference from its annotation. If it is part of a range, the other members stay. */
export function removeReference(text: string, annotation: Annotation, reference: TaskReference) {
  const rest = annotation.references
    .filter((other) => other !== reference && other.span.start === reference.span.start)
    .flatMap(({ id }) => id ?? []);
  return replaceReferences(text, annotation, reference.span, rest);
}

/** Puts `ids` in place of the reference or range at `span`. An emptied annotation says `none`. */
export function replaceReferences(
  text: string,
  { references, value }: Annotation,
  span: Span,
  ids: string[],
): TextEdit[] {
  if (ids.length > 0) return [{ span, text: ids.map(taskLabel).join(', ') }];
  const before = references.findLast((other) => other.span.start < span.start);
  const after = references.find((other) => other.span.start > span.start);
  if (after) return [{ span: { start: span.start, end: after.span.start }, text: '' }];
  if (!before) return [{ span: value, text: 'none' }];
  const [start, end] = [withComment(text, before.span).end, withComment(text, span).end];
  return [{ span: { start, end }, text: '' }];
}

/** Extends a reference's span over its closing Markdown marks and any comment in parentheses. */
function withComment(text: string, { start, end }: Span): Span {
  // A quote that the reference did not open ends a JSON or YAML string, which edits must stay inside.
  const ownsQuote = /(?<!: )"$/.test(text.slice(Math.max(0, start - 3), start));
  const line = text.slice(end, lineEnd(text, end));
  const rest = ownsQuote ? line : line.replace(/^".*/, '');
  const trailing = /^[*`"']*(?:[ \t]*[(（](?:[^()（）]|\([^()]*\))*[)）])?/.exec(rest)?.[0] ?? '';
  return { start, end: end + trailing.length };
}
