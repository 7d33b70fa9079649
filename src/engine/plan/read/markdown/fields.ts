import type { Step } from '../../plan';
import type { Field, Line } from './lines';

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
const STEP = /^((?:[-*+]|\d{1,9}[.)])[ \t]+\[)[ xX~-]\](?!\()/;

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
