import type { Span } from '../plan';
import type { Line } from './source';

/** `**Label:** value`, at the start of a line or, in bold, further along it. */
export interface Field extends Span {
  /** In lower case, without marks. */
  label: string;
  value: string;
  valueStart: number;
}

export const BULLET = /^(?:[-*+•]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\][ \t]+)?/;

const LEADING =
  /^[^\p{L}\p{N}`]{0,12}(\p{L}[^:：`*]{0,79})(?:[*`]{0,2} ?(?:\([^()]{0,60}\) ?)?)[:：](?!\/\/|\\|:)(?:\*{1,2}(?![*./])|_{1,2}(?= |$))?/u;
const BOLD = /\*\*(\p{L}[^:：`*]{0,39})(?:[:：]\*\*|\*\* ?[:：])/gu;

export const labelText = (label: string) =>
  label
    .normalize()
    .toLowerCase()
    .replaceAll('\\', '')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/(?<!_)_+$/, '');

export function fieldsOf({ text, start }: Line): Field[] {
  if (!text.includes(':') && !text.includes('：')) return [];
  const from = BULLET.exec(text)?.[0].length ?? 0;
  const leading = LEADING.exec(text.slice(from));
  const labels = leading ? [{ at: from, whole: leading[0], label: leading[1] ?? '' }] : [];
  for (const { 0: whole, 1: label = '', index } of text.matchAll(BOLD)) {
    const inCode = text.slice(0, index).split('`').length % 2 === 0;
    if (index >= from + (leading?.[0].length ?? 0) && !inCode)
      labels.push({ at: index, whole, label });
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

/** The list under `lines[index]`: bullets nested in it, or any bullets if it is no bullet itself. */
export function listUnder(lines: Line[], index: number): Line[] {
  const parent = lines[index];
  if (!parent) return [];
  const least = BULLET.test(parent.text) ? parent.indent + 1 : 0;
  const list: Line[] = [];
  for (let line; (line = lines[index + 1 + list.length]); list.push(line)) {
    const continues = line.indent > (list[0]?.indent ?? Infinity);
    const isStep = /^\S+\s+\[[ xX]\]/.test(line.text);
    if (line.indent < least || isStep || !(continues || BULLET.test(line.text))) break;
  }
  return list;
}
