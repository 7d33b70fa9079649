import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import type { Spanned } from '../../../base/text';
import { nearestName } from '../../../base/words';
import type { Task } from '../../plan';
import type { Document } from '../markdown/document';
import { BULLET } from '../markdown/fields';
import { spaces, spanAt, spanOf, within } from '../markdown/lines';
import { SPECKIT_ID, TASK_ID, TASK_WORD } from '../markdown/task-heading';
import { asideEnd } from '../markdown/tokens';
import { DISCLAIMING_WORDS, JOINING_WORDS, wholeWord } from '../vocabulary';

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

/** Splits "Tasks 1-3, 5 (why) and Set up" into items, without comments or Markdown marks. */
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

/** Blanks the parentheses, comments and disclaimers in a dependency line. */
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

const USUAL_LABELS = ['depends on', 'dependencies', 'blocked by', 'requires', 'prerequisites'];
/** These declare an order only as a label: "After Task 1, run the tests" is a sentence. */
const OTHER_LABELS =
  /^(?:needs|(?:runs? )?after|waits? (?:for|on)|blocked on|blockers?|follows|upon)$/i;

/** Up to two words, then any marks, then a task, or a number where the words are set off as a label. */
const LINE = new RegExp(
  `^[*_\`]{0,3}([a-z]{3,14}(?:[ _-]{1,2}[a-z]{2,5})??)([*_\`\\s:=>→-]{1,8})(?=(${REFERENCE_WORD}[A-Z]?\\d|${SPECKIT_ID})|\\[?\\d|none\\b)`,
  'i',
);

/** Warns about each line that looks like a dependency but would be ignored. */
export function unreadDependencies({ lines }: Document, tasks: Task[]): Diagnostic[] {
  // A file with only one task can refer only to tasks in other files.
  if (tasks.length < 2) return [];
  const alike = lines.filter(({ text }) => LINE.test(text.replace(BULLET, '')));
  return tasks.flatMap(({ body, heading, annotations }) =>
    within(alike, { start: heading.end, end: body.end }).flatMap((line) => {
      const from = BULLET.exec(line.text)?.[0].length ?? 0;
      const [whole, label = '', gap = '', task] = LINE.exec(line.text.slice(from)) ?? [];
      if (!whole || annotations.some(({ span }) => span.start < line.end && line.start < span.end))
        return [];
      const isCode = /\w[_-]\w/.test(label);
      const isNear = nearestName(label, USUAL_LABELS, 0.25) !== undefined;
      const isMeant = isNear
        ? task !== undefined || isCode
        : task !== undefined && /[:=]/.test(gap) && OTHER_LABELS.test(label);
      if (!isMeant) return [];
      // A prose label is corrected to a prose label, since a first `depends_on` would make the
      // other tasks run in parallel.
      const better = isCode ? '**depends_on:**' : '**Depends on:**';
      const span = { start: line.start + from, end: line.start + from + whole.length };
      const message = `This line is not read as a dependency, so the task does not wait for what it names. Start it with ${better}`;
      const fixes = () => [{ title: `Change to ${better}`, edits: [{ span, text: `${better} ` }] }];
      return diagnostic('unread-dependency', spanOf(line), message, { fixes });
    }),
  );
}
