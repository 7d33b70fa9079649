import type { Spanned } from '../../../base/text';
import { spaces, spanAt } from '../markdown/lines';
import { TASK_ID, TASK_WORD } from '../markdown/task-heading';
import { asideEnd } from '../markdown/tokens';
import { wholeWord } from '../patterns';
import { DISCLAIMING_WORDS, JOINING_WORDS } from '../vocabulary';

export const REFERENCE_WORD = `${TASK_WORD}[sn]?[ \\t#-]{0,40}`;

const ITEM = /[^,，、;；+&[\]]+/g;
const JOINED = new RegExp(
  `(?:${wholeWord(JOINING_WORDS)}|/)(?= {0,40}(?:${REFERENCE_WORD}|${TASK_ID}))|(?<=, {1,4})and `,
  'gi',
);
/** The space in "Task 1 Task 2", also after a blanked aside, but not in "Phase 1 Task 2". */
const UNJOINED = new RegExp(
  ` (?=${REFERENCE_WORD}\\d|T\\d)(?<=(?:${REFERENCE_WORD}${TASK_ID}|\\bT\\d{1,4}) {1,200})`,
  'gi',
);
/** "but not Task 2", and the list after it. In "Task 1: Parse blocks, Task 2" the word is part of a name. */
const DISCLAIMED = new RegExp(
  `${wholeWord(DISCLAIMING_WORDS)}(?:(?! and )[^;,，、]){0,40}?(?:${REFERENCE_WORD}|T)\\d[^;]*`,
  'gi',
);

/** The parts of "Tasks 1-3, 5 (why) and Set up", less comments and Markdown marks. */
export function referenceItems(value: string, offset: number): Spanned<string>[] {
  const text = withoutAsides(value.replace(/(?<=\])\([^()]*\)/g, spaces))
    .replace(/(?:\.\s|。|\s#\s|<!--).*/, '')
    .replace(/[*`"“”]|(?<!\w)['_]|['_](?!\w)/g, ' ')
    .replace(/[\p{Extended_Pictographic}\uFE0F✓]+(?= *(?:,|$))/gu, spaces)
    .replace(DISCLAIMED, spaces)
    .replace(UNJOINED, ',')
    .replace(JOINED, (word) => ','.padEnd(word.length));
  return [...text.matchAll(ITEM)].flatMap(({ 0: padded, index }) => {
    const item = padded.trim().replace(/\.$/, '').trimEnd();
    const span = spanAt(offset + index + padded.indexOf(item), item);
    return /[\p{L}\p{N}]/u.test(item) ? { value: item, span } : [];
  });
}

/** A dependency line with what is plainly no dependency blanked: asides, comments and disclaimers. */
export const withoutRemarks = (value: string) =>
  withoutAsides(value)
    .replace(/(?<=\S) (?:[-–—#] |<!--)[^;\n]*/g, spaces)
    .replace(DISCLAIMED, spaces);

function withoutAsides(value: string): string {
  let text = value;
  for (let at; (at = text.search(/[(（]/)) >= 0;) {
    const end = asideEnd(text, at);
    text = text.slice(0, at) + ' '.repeat(end - at) + text.slice(end);
  }
  return text;
}
