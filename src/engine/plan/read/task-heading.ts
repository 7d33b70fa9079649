import type { TaskHeading } from '../plan';
import { spanAt } from './source';
import { TASK_WORDS } from './vocabulary';
import { anyOf, plainText } from './words';

/** `0`, `1.2`, `3a`, `A1`, `T-01`, `2.B`. */
export const TASK_ID =
  '(?:[A-Za-z]{1,4}[-.]?)?\\d{1,6}[A-Za-z]?(?:\\.(?:\\d{1,6}[A-Za-z]?|[A-Za-z](?![A-Za-z]))){0,5}';
export const SPECKIT_ID = 'T-?\\d{3,4}(?:[.-]?[a-z]\\d?|[A-Z]|[.-]\\d{1,3})?(?![A-Za-z\\d])';
export const TASK_WORD = anyOf(TASK_WORDS);

/** Emoji, bold, a tick, an outline number or a `[tag]`. */
const DECORATION = '(?:\\[[^\\]]{0,20}\\]|:[a-z_]{1,30}:|[^\\p{L}]){0,16}?';
const START = new RegExp(`^${DECORATION}${TASK_WORD}[ \\t*_#№-]{0,8}`, 'iu');
const SPECKIT_START = new RegExp(`^${DECORATION}(?=${SPECKIT_ID})`, 'u');
const NUMBERED = new RegExp(`^${TASK_ID}(?:-(?:\\d{1,6}|[A-Za-z])(?=\\**[:：]))?(?![A-Za-z0-9'’])`);
const LETTERED = /^(?:[A-Z]|[IVX]{2,5})(?=[* ]{0,4}(?:[:：.)—–]|- |$))/;
const SEPARATOR = /^[\s*_\]]*(?:[:：.)、|/·]|[-–—]+)?\s*/;

export type TaskTitle = Pick<TaskHeading, 'id' | 'idSpan' | 'name'>;

/** Reads what follows a heading's `#` marks, which starts at `offset`. */
export function readTaskTitle(title: string, offset: number): TaskTitle | undefined {
  const lead = (START.exec(title.slice(0, 200)) ?? SPECKIT_START.exec(title.slice(0, 200)))?.[0];
  if (lead === undefined) return undefined;
  const rest = title.slice(lead.length);
  const spaced = /[^\p{L}]$/u.test(lead);
  const id = NUMBERED.exec(rest)?.[0] ?? (spaced ? LETTERED.exec(rest)?.[0] : undefined);
  // "Tasks1" and "Task N" are a plural and a placeholder.
  if (!id || id === 'N' || id === 'X' || (/[a-z]$/i.test(lead) && !/^\d/.test(id)))
    return undefined;
  const name = plainText(rest.slice(id.length).replace(SEPARATOR, ''));
  return { id, idSpan: spanAt(offset + lead.length, id), name };
}
