import type { Step } from '../../plan';
import { EXCEPTING_WORDS, NONE_WORDS, wholeWord } from '../vocabulary';
import { isAdjacent, LONGEST_LINE, type Field, type Line } from './lines';
import { TASK_WORD } from './task-heading';

export const BULLET = /^(?:[-*+•]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\][ \t]+)?/;

const LEADING =
  /^[^\p{L}\p{N}`|]{0,12}(?:`(?=depends))?(\p{L}[^:：`*]{0,119})(?:[*`]{0,2} ?(?:\([^()]{0,60}\) ?)?)[:：](?!\/\/|\\|:)(?:\*{1,2}(?![*./])|_{1,2}(?= |$))?/u;
const BOLD = /\*\*(\p{L}[^:：`*]{0,39})(?:[:：]\*\*|\*\* ?[:：])/gu;
const TITLE = /^(?:#{1,6} +\W{0,4}|\*\*)([^*:：`]{1,40})(?:\*\*)?$/;
const ROW = /^(\| *\*\*(\p{L}[^*:：|]{0,39})\*\* *\| *)([^|]*[^|\s]) *\|$/u;

function labelText(label: string): string {
  const lower = label.toLowerCase();
  if (/^[a-z\d]+(?:[ _][a-z\d]+)*$/.test(lower)) return lower;
  return lower.normalize().replaceAll('\\', '').replace(/\s+/g, ' ').trim().replace(/_+$/, '');
}

export function fieldsOf(line: Line): Field[] {
  return (line.fields ??= /[:：]/.test(line.text) ? readFields(line) : []);
}

/** A line's fields. A heading, a bold line and a table row of two cells count as a label too. */
export function labelsOf(line: Line): Field[] {
  const { text, start, end } = line;
  const title = TITLE.exec(text)?.[1];
  if (title) return [{ start, end, label: labelText(title), value: '', valueStart: end }];
  const row = ROW.exec(text);
  if (!row) return fieldsOf(line);
  const [, lead = '', label = '', value = ''] = row;
  const valueStart = start + lead.length;
  return [{ start, end: valueStart + value.length, label: labelText(label), value, valueStart }];
}

function readFields({ text, start }: Line): Field[] {
  const from = BULLET.exec(text)?.[0].length ?? 0;
  const leading = LEADING.exec(text.slice(from));
  const labels = leading ? [{ at: from, whole: leading[0], label: leading[1] ?? '' }] : [];
  const after = from + (leading?.[0].length ?? 0);
  for (const match of text.includes('**', after) ? text.matchAll(BOLD) : []) {
    const inCode = text.slice(0, match.index).split('`').length % 2 === 0;
    if (match.index >= after && !inCode)
      labels.push({ at: match.index, whole: match[0], label: match[1] ?? '' });
  }
  return labels.map(({ at, whole, label }, index) => {
    const rest = text.slice(at + whole.length, labels[index + 1]?.at);
    const padded = rest.trimStart();
    const value = padded.trimEnd().replace(/ ?[|·]$/, '');
    const valueStart = start + at + whole.length + (value ? rest.length - padded.length : 0);
    return {
      start: start + at,
      end: valueStart + value.length,
      label: labelText(label),
      value,
      valueStart,
    };
  });
}

/**
 * Returns the list under `lines[index]`: its nested bullets, or any following bullets if it is not
 * a bullet itself. `belongs` admits lines that have no bullet.
 */
export function listUnder(lines: Line[], index: number, belongs?: (line: Line) => boolean): Line[] {
  const parent = lines[index];
  if (!parent) return [];
  const least = BULLET.test(parent.text) ? parent.indent + 1 : 0;
  const list: Line[] = [];
  for (let line; (line = lines[index + 1 + list.length]); list.push(line)) {
    const [first = line] = list;
    if (line.indent < least || /^\S+\s+\[[ xX]\]/.test(line.text)) break;
    if (line.indent > first.indent) continue;
    // A numbered list after bullets is the task's steps.
    const isBullet = BULLET.test(line.text) && /^\d/.test(line.text) === /^\d/.test(first.text);
    // Bullets end at a line of text, unless it heads the next few as "Modify:" does.
    const followsBullets =
      BULLET.test(first.text) ||
      (BULLET.test(list.at(-1)?.text ?? '') && !/[:：]\**$/.test(line.text));
    if (!isBullet && (followsBullets || !belongs?.(line))) break;
  }
  return list;
}

/** `[-]` and `[~]` mark work begun or put off, which is not done. */
const STEP = /^((?:[-*+]|\d{1,9}[.)])[ \t]+\[|\[(?=.\] ))[ xX~-]\](?!\()/;

export function stepsIn(lines: Line[]): Step[] {
  const steps: Step[] = [];
  for (const { text, start } of lines) {
    const lead = STEP.exec(text)?.[1];
    if (!lead) continue;
    const box = { start: start + lead.length, end: start + lead.length + 1 };
    steps.push({ box, ticked: 'xX'.includes(text.charAt(lead.length)) });
  }
  return steps;
}

const UNFINISHED = /(?:[,，、+→]|->| and|\([^()]*)$/;

/** Joins the lines of a hard-wrapped sentence. */
export function unwrap(prose: string, lines: Line[]): Line[] {
  const joined: Line[] = [];
  for (const line of lines) {
    const above = joined.at(-1);
    if (above && continues(prose, above, line)) {
      const text = prose.slice(above.start, line.end).replaceAll('\n', ' ');
      joined[joined.length - 1] = { ...above, end: line.end, text, fields: undefined };
    } else {
      joined.push(line);
    }
  }
  return joined;
}

function continues(prose: string, above: Line, line: Line): boolean {
  if (
    BULLET.test(line.text) ||
    line.end - above.start > LONGEST_LINE ||
    !isAdjacent(prose, above, line)
  )
    return false;
  if (!(line.indent > above.indent && BULLET.test(above.text)) && !UNFINISHED.test(above.text))
    return false;
  if (above.text.startsWith('#') || /^[#|]/.test(line.text)) return false;
  const [field] = fieldsOf(line);
  return (
    field?.start !== line.start || field.label.split(' ').length > 3 || /[(),.]/.test(field.label)
  );
}

const NONE = `^[\\s*_\`"(（]{0,4}${wholeWord(NONE_WORDS)}`;
const STARTS_WITH_NONE = new RegExp(`${NONE}(?![-./]\\w)`, 'i');
const ONLY_NONE = new RegExp(
  `${NONE}(?: (?:task )?(?:dependenc\\w+|deps|tasks?)|依赖)?[*_\`"]{0,4} *(?:$|[^\\p{L}\\p{N}\\s])`,
  'iu',
);
const EXCEPTION = new RegExp(wholeWord(EXCEPTING_WORDS), 'i');
const LIST_CONTINUES = new RegExp(
  `${NONE}[*_\`"]{0,4} *[,，、+&] *(?:${TASK_WORD}s? ?|T-?)?\\d`,
  'i',
);
const EMPTY = /^[`*]{0,2}(?:[-–—]|\[ *\])[`*]{0,2}(?: *[(（#].*)?$/;

/** "None", "No file changes". */
export const saysNoFiles = (text: string) => STARTS_WITH_NONE.test(text) || EMPTY.test(text);

/** "None (can start at once)", but not "No new packages", "None, Task 1" or "None, except Task 2". */
export const saysNoDependencies = (text: string) =>
  (ONLY_NONE.test(text) &&
    !LIST_CONTINUES.test(text) &&
    !EXCEPTION.test(text.replace(/[(（].*/, ''))) ||
  EMPTY.test(text);
