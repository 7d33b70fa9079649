import type { Span } from '../../../base/text';
import type { TaskHeading } from '../../plan';
import { anyOf, PHASE_WORDS, plainText, TASK_QUALIFIERS, TASK_WORDS } from '../vocabulary';
import { spanAt } from './lines';

/** `0`, `1.2`, `3a`, `A1`, `T-01`, `2.B`, `AUTH-1`. */
export const TASK_ID =
  '(?:[A-Za-z]{1,4}[-.]?|[A-Za-z]{2,12}-(?:[A-Za-z]{1,12}-)?)?\\d{1,6}(?:_\\d{1,6})?[A-Za-z]?(?:\\.(?:\\d{1,6}[A-Za-z]?|[A-Za-z](?![A-Za-z]))){0,5}';
/** `B`, `IV` and `三` are also words, so they count as ids only where they are unambiguous. */
export const LETTER_ID = '(?:[IVX]{2,5}|[A-Z]|[一二三四五六七八九十]{1,3})';
export const SPECKIT_ID = 'T-?\\d{3,4}(?:[.-]?[a-z]\\d?|[A-Z]|[.-]\\d{1,3})?(?![A-Za-z\\d])';
export const TASK_WORD = anyOf(TASK_WORDS);
/** Its one group is the phase's id. */
export const PHASE = `${anyOf(PHASE_WORDS)} ?(\\d{1,4}(?:\\.\\d{1,4})?[A-Za-z]?|[A-Z])(?![A-Za-z\\d])`;

/** Emoji, bold, a tick, an outline number or a `[tag]`. */
const DECORATION = '(?:\\[[^\\]]{0,20}\\]|:[a-z_]{1,30}:|[^\\p{L}]){0,16}?';
const START = new RegExp(
  `^${DECORATION}(?:${PHASE}[ ,:/–—-]{1,4}|${anyOf(TASK_QUALIFIERS)} )?${TASK_WORD}[ \\t*_#№-]{0,8}`,
  'iu',
);
const WORDLESS_START = new RegExp(
  `^${DECORATION}(?=${SPECKIT_ID}|T-?\\d{1,2}(?:\\.\\d{1,2})?[a-z]?\\**(?:[:：]|\\. | [-–—] ))`,
  'u',
);
const NUMBERED = new RegExp(
  `^${TASK_ID}(?:-(?:\\d{1,6}|[A-Za-z])(?=\\**(?:[:：]| [-–—] )))?(?![A-Za-z0-9'’])`,
);
const LETTERED = new RegExp(`^${LETTER_ID}(?=[* ]{0,4}(?:[:：.)、—–]|- |$))`);
const SEPARATOR = /^[\s*_\]]*(?:([:：.)、|/·]|[-–—]+|$)(?:\*{1,2}(?= ))?)?\s*/;
/** Spec Kit's `[P]` and `[US1]`. */
export const TAGS = '(?:\\[[\\w ,+/-]{1,20}\\](?!\\()(?:\\*\\*)?[:\\s]*){0,8}(?:[-–—] )?';
const LEADING_TAGS = new RegExp(`^${TAGS}`);

interface TaskTitle extends Pick<TaskHeading, 'id' | 'idSpan' | 'name'> {
  /** False for "T001 Create the model". */
  hasTaskWord: boolean;
  /** A colon, a dash or the end follows the id, as it does not in "Task 2 results". */
  separated: boolean;
}

export interface Heading extends Span {
  level: number;
  /** As written, without the `#` marks. */
  title: string;
  task: TaskTitle | undefined;
  /** The id of the earlier task that its text adds to. */
  amends?: string;
}

/** Reads what follows a heading's `#` marks, which starts at `offset`. */
export function readTaskTitle(title: string, offset: number): TaskTitle | undefined {
  const worded = START.exec(title)?.[0];
  const lead = worded ?? WORDLESS_START.exec(title)?.[0];
  if (lead === undefined) return undefined;
  const rest = title.slice(lead.length);
  const id = NUMBERED.exec(rest)?.[0] ?? LETTERED.exec(rest)?.[0];
  // "Tasks1" is a plural, and "Task N" a placeholder.
  if (!id || id === 'N' || (/[a-z]$/i.test(lead) && !/^\d/.test(id))) return undefined;
  const [gap = '', separator] = SEPARATOR.exec(rest.slice(id.length)) ?? [];
  const name = rest.slice(id.length + gap.length);
  return {
    id,
    idSpan: spanAt(offset + lead.length, id),
    name: plainText(worded ? name : name.replace(LEADING_TAGS, '')),
    hasTaskWord: worded !== undefined,
    separated: separator !== undefined,
  };
}

/** Counts up the id's last number, keeping its padding: `T007` gives `T008`. */
export function nextFreeId(id: string, taken: { has(id: string): boolean }): string {
  const [, before = id, digits = '1', after = ''] = /^(.*?)(\d+)(\D*)$/.exec(id) ?? [];
  for (let number = BigInt(digits) + 1n; ; number++) {
    const candidate = before + String(number).padStart(digits.length, '0') + after;
    if (!taken.has(candidate)) return candidate;
  }
}
