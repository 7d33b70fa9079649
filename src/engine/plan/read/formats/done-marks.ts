import { fieldsOf } from '../markdown/fields';
import { spanAt, type Line } from '../markdown/lines';
import { noSpan, type Section } from './section';

const TICK = '(?:[✅✓✔☑]\\uFE0F?|\\[[xX]\\])';
const WORD = '(?:done|completed?|finished|已完成|完了)';
const MARK = new RegExp(
  `(?:${TICK} *)?(?:[(\\[（]${WORD}[)\\]）]|[-–—] +\\**${WORD}\\**$)|${TICK}(?: *\\**${WORD}\\**$)?`,
  'iu',
);
const STATUS = new RegExp(
  `^\\W{0,4}(?:${TICK}|${WORD}(?![\\w ]*\\b(?:when|after|once)\\b)(?!\\w))`,
  'iu',
);

export const hasDoneMark = (title: string) =>
  MARK.test(title) || /\s(?:DONE|COMPLETED?)$|\s[-–—] +(?:DONE|COMPLETED?)\b/.test(title);

export const withoutDoneMark = (name: string) => name.replace(MARK, '').trim();

/** For a step with no box: it is finished if its first line or its Status says so, and is ticked with ✅. */
export function withDoneMark(section: Section, [first, ...rest]: Line[]): void {
  if (!first) return;
  const mark = MARK.exec(first.text);
  const says = (line: Line) =>
    fieldsOf(line).some(({ label, value }) => label === 'status' && STATUS.test(value));
  section.name = withoutDoneMark(section.name);
  section.doneMark = mark
    ? { span: spanAt(first.start + mark.index, mark[0]), text: mark[0] }
    : { span: noSpan(first.end), text: ' ✅' };
  if (hasDoneMark(first.text) || rest.some(says)) section.stated = { done: true };
}
