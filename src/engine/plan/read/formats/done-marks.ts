import { fieldsOf } from '../markdown/fields';
import { spanAt, type Line } from '../markdown/lines';
import { noSpan, type Section } from './plan-format';

const TICK = '(?:[✅✓✔☑]\\uFE0F?|\\[[xX]\\])';
const WORD = '(?:done|completed?|finished|已完成|完了)';
const MARK = new RegExp(
  `(?:${TICK} *)?(?:(?<![a-z])[(\\[（]${WORD}[)\\]）]|[-–—] +\\**${WORD}\\**$)|${TICK}(?: *\\**${WORD}\\**$)?`,
  'giu',
);
/** Not "done when…", and not a list of a field's values, as in "done | pending". */
const STATUS = new RegExp(
  `^\\W{0,4}(?:${TICK}|${WORD}(?![\\w ]*\\b(?:when|after|once)\\b)(?!\\w|\\W{0,3}(?:[|/]|or )))`,
  'iu',
);
/** Not "Set the status to DONE". */
const UPPERCASE_DONE =
  /(?<!\b(?:to|as|is|or|and))\s(?:DONE|COMPLETED?)$|\s[-–—] +(?:DONE|COMPLETED?)\b/;
/** All that stands before a step's name, such as "### Step 2:". */
const LABEL = /^\P{L}*(?:\p{L}+ ?(?:\d[\d.]*[a-z]?|[A-Z])\P{L}*)?$/u;
const SENTENCE_CONTINUES = new RegExp(`^ *(?!${WORD})[a-z/]`);

/**
 * Finds a title's done mark, ignoring one that is quoted or inside a sentence such as "Show ✓
 * beside each row".
 */
function markIn(title: string) {
  const unquoted = title.replace(/`[^`]*`|"[^"]*"/g, ({ length }) => 'q'.repeat(length));
  return [...unquoted.matchAll(MARK)].find(
    ({ 0: mark, index }) =>
      LABEL.test(unquoted.slice(0, index)) ||
      !(
        unquoted[index - 1] === '/' || SENTENCE_CONTINUES.test(unquoted.slice(index + mark.length))
      ),
  );
}

export const hasDoneMark = (title: string) =>
  markIn(title) !== undefined || UPPERCASE_DONE.test(title);

export function withoutDoneMark(name: string): string {
  const mark = markIn(name);
  return (mark ? name.slice(0, mark.index) + name.slice(mark.index + mark[0].length) : name).trim();
}

/** For a step with no box: it is finished if its first line or its Status says so, and is ticked with ✅. */
export function withDoneMark(section: Section, [first, ...rest]: Line[]): void {
  if (!first) return;
  const mark = markIn(first.text);
  // A bare `status:` in lower case is a field of the product's data.
  const says = (line: Line) =>
    !/^[-*+ ]*(?<!\*\*)status:/.test(line.text) &&
    fieldsOf(line).some(({ label, value }) => label === 'status' && STATUS.test(value));
  section.name = withoutDoneMark(section.name);
  section.doneMark = mark
    ? { span: spanAt(first.start + mark.index, mark[0]), text: mark[0] }
    : { span: noSpan(first.end), text: ' ✅' };
  if (hasDoneMark(first.text) || rest.some(says)) section.stated = { done: true };
}
