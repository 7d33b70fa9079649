import type { Span, Spanned } from '../../../base/text';
import type { TaskReference } from '../../plan';
import { MAX_TASKS } from '../limits';
import { spanAt } from '../markdown/lines';
import { LETTER_ID, PHASE, TASK_ID } from '../markdown/task-heading';
import { plainText, wholeWord } from '../patterns';
import { RANGE_WORDS } from '../vocabulary';
import { REFERENCE_WORD } from './reference-items';
import type { Surroundings } from './surroundings';

const ID = `(?:${TASK_ID}|${LETTER_ID})(?![A-Za-z\\d]|\\.\\d)`;
const TO = ` {0,40}(?:[-–—~～]|\\.{2,3}|${wholeWord(RANGE_WORDS)}) {0,40}`;
const WRITTEN = new RegExp(
  `^(?:${PHASE} {1,4}(?=${REFERENCE_WORD}))?(${REFERENCE_WORD}|#)?(${ID})(?:${TO}(?:${REFERENCE_WORD})?(${ID}))?`,
  'id',
);

/** "3", "Task 3", "Phase 2 Task 3" or "Tasks 1-3", at the start of an item. */
export interface WrittenId {
  phase: string | undefined;
  hasTaskWord: boolean;
  first: Spanned<string>;
  last: Spanned<string> | undefined;
  span: Span;
  /** What follows it in the item. */
  rest: string;
}

export function writtenId({ value, span }: Spanned<string>): WrittenId | undefined {
  const match = WRITTEN.exec(value);
  const group = (index: number) => {
    const [id, at] = [match?.[index], match?.indices?.[index]?.[0] ?? 0];
    return id && /\d|^[^a-z]+$/.test(id)
      ? { value: id, span: spanAt(span.start + at, id) }
      : undefined;
  };
  const [first, to] = [group(3), group(4)];
  if (!match || !first) return undefined;
  // In "Task 1 - A parser" and "Task 2 - 3 endpoints", the dash starts a comment.
  const alike = to && /\d/.test(to.value) === /\d/.test(first.value);
  const commented =
    to && / [-–—] $/.test(value.slice(0, to.span.start - span.start)) && to.span.end < span.end;
  const last = alike && !commented ? to : undefined;
  const { end } = (last ?? first).span;
  return {
    phase: match[1],
    hasTaskWord: Boolean(match[2]),
    first,
    last,
    span: { start: span.start, end },
    rest: value.slice(end - span.start),
  };
}

export const unwritten = (ids: string[], span: Span): TaskReference[] =>
  ids.map((id) => ({ id, idSpan: undefined, name: undefined, span }));

export function referencesTo(
  { first, last, span, rest }: WrittenId,
  plan: Surroundings,
): TaskReference[] {
  const to = (id: Spanned<string>) => ({ ...plan.resolve(id), name: undefined, span });
  // "Tasks 2.x" means 2.1, 2.2 and so on.
  const stem = /^(.+\.)x$/i.exec(first.value)?.[1];
  const members =
    stem && !plan.has(first.value) ? plan.earlier().filter((id) => id.startsWith(stem)) : [];
  if (members.length > 0) return unwritten(members, span);
  if (!last) {
    const name = /^ *[:：] *(\S.*)/.exec(rest)?.[1];
    return [
      name
        ? { ...to(first), name: plainText(name), span: { ...span, end: span.end + rest.length } }
        : to(first),
    ];
  }
  const hyphenated = `${first.value}-${last.value}`;
  if (plan.has(hyphenated))
    return [to({ value: hyphenated, span: { start: first.span.start, end: span.end } })];
  const [from, until] = [to(first), to(last)];
  const inner = plan.between(from.id, until.id) ?? counted(from.id, until.id);
  return [from, ...unwritten(inner, span), until];
}

/** The ids strictly between `2.1` and `2.4`, by counting. */
function counted(first: string, last: string): string[] {
  const [, stem = '', from = ''] = /^(.*?)(\d+)$/.exec(first) ?? [];
  const length = Number(last.slice(stem.length)) - Number(from) - 1;
  if (!from || !last.startsWith(stem) || !(length <= MAX_TASKS)) return [];
  return Array.from(
    { length },
    (_, index) => stem + String(Number(from) + index + 1).padStart(from.length, '0'),
  );
}
