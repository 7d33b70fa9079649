import { entryOf } from '../../../base/collections';
import type { Span } from '../../../base/text';
import type { Document } from '../markdown/document';
import { fieldsOf, stepsIn } from '../markdown/fields';
import { spanAt, within, type Line } from '../markdown/lines';
import { PHASE } from '../markdown/task-heading';
import { anyOf, DONE_WORDS, STATUS_LABELS, STEP_OR_PHASE } from '../vocabulary';
import { noSpan, openingOf, type Layout } from './plan-format';

const TICK = '(?:[✅✓✔☑]\\uFE0F?|\\[[xX]\\])';
const WORD = anyOf(DONE_WORDS);
/** A date or a tick may follow the word inside its brackets, as in "(done, 3 May)". */
const DETAIL = `(?: *(?:${TICK}|[-–—,:]? *(?:[a-z]{3,9} |v)?\\d[^()[\\]%/]{2,20}))?`;
const MARK = new RegExp(
  `(?:${TICK} *)?(?:(?<![a-z])[(\\[（]${WORD}${DETAIL}[)\\]）]|[-–—] +\\**${WORD}\\**$)|${TICK}(?: *\\**${WORD}\\**$)?`,
  'giu',
);
/** Matches a finished status, but not "done when…" or a list of values like "done | pending". */
const STATUS = new RegExp(
  `^[^\\p{L}\\d]{0,4}(?:${TICK}(?!\\W*(?:ready|approved|planned|in progress))|${WORD}(?![\\w ]*\\b(?:when|after|once)\\b)(?!\\p{L}|\\W{0,3}(?:[|/]|or )))`,
  'iu',
);
/** Matches a title marked DONE in capitals, but not "Set the status to DONE". */
const UPPERCASE_DONE =
  /(?<!\b(?:to|as|is|or|and))\s(?:DONE|COMPLETED?)$|\s[-–—] +(?:DONE|COMPLETED?)\b/;
/** Matches the text before a step's name, such as "### Step 2:". */
const LABEL = /^\P{L}*(?:\p{L}+ ?(?:\d[\d.]*[a-z]?|[A-Z])\P{L}*)?$/u;
const SENTENCE_CONTINUES = new RegExp(`^ *(?:(?!${WORD})[a-z/]|IN PROGRESS|In [Pp]rogress)`);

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

/** Whether a task's first line or its Status marks it as done. */
const isMarked = (first: Line, rest: Line[]) =>
  hasDoneMark(first.text) ||
  rest.some(
    (line) =>
      fieldsOf(line).some(
        ({ label, value }) => STATUS_LABELS.includes(label) && STATUS.test(value),
      ) &&
      // A bare `status:` in lower case is a field of the product's data.
      !/^[-*+ ]*(?<!\*\*)status:/.test(line.text),
  );

const FINISHED_PART = new RegExp(
  `^\\P{L}*(?!complete \\w)${WORD}(?: \\p{L}+)?\\P{L}*(?:\\(|$)`,
  'iu',
);

/** Whether a heading over tasks says that they are done. The tick in "✅ Steps" is an ornament. */
const finishesAll = ([title, ...intro]: Line[]) =>
  title !== undefined &&
  (FINISHED_PART.test(title.text) ||
    (!/^#+ ✅\D*$/.test(title.text.replace(/ [A-Z]\b/, '0')) && isMarked(title, intro)));

/** Finishes the tasks that are marked as done, and records where a run puts a step's ✅. */
export function readDoneMarks({ name, sections }: Layout, { lines }: Document): void {
  const phases = new Map<Span, boolean>();
  const isOver = (span: Span) => entryOf(phases, span, () => finishesAll(within(lines, span)));
  for (const section of sections) {
    const [first, ...rest] = within(lines, openingOf(section));
    if (!first) continue;
    // An item's own box or a step's mark finishes it whatever is open inside. A task's mark does not.
    const isClosed = () => stepsIn(within(lines, section.body)).every(({ ticked }) => ticked);
    const isSaid = () => isMarked(first, rest) || section.context.some(isOver);
    const isDone =
      ((name === 'checklist' || name === 'bmad') && /^\S+ +\[[xX]\]/.test(first.text)) ||
      (name === 'steps' && isSaid()) ||
      ((name === 'markdown' || name === 'speckit') && isSaid() && isClosed());
    if (isDone) section.stated = { done: true };
    if (name !== 'steps') continue;
    const mark = markIn(first.text);
    section.name = withoutDoneMark(section.name);
    section.doneMark = mark
      ? { span: spanAt(first.start + mark.index, mark[0]), text: mark[0] }
      : { span: noSpan(first.end), text: ' ✅' };
  }
}

const REPORTS = new RegExp(`^\\P{L}*(?:status\\b|step ?\\d|${PHASE})|^(?:\\| *)?\\d+[. ]`, 'iu');

const TOLD = new RegExp(`${STEP_OR_PHASE}s? ?\\d[^.|]{0,30}\\b${WORD}\\b`, 'iu');

/** Whether the plan says that work is done, in a way that did not finish that work's tasks. */
export function hasUnreadProgress({ sections }: Layout, { lines }: Document): boolean {
  const open = sections.filter(({ stated }) => !stated?.done);
  const title = /^# .*/.exec(lines[0]?.text ?? '')?.[0].replace(/^\P{L}+/u, '');
  if (open.some(({ phase }) => [title, phase?.value].some((text = '') => hasDoneMark(text))))
    return true;
  const ticksIn = (own: Line[]) =>
    own.filter(({ text }) => text.includes('✅')).length / own.length;
  if (open.some(({ body }) => ticksIn(within(lines, body)) >= 0.5)) return true;
  if (open.some(({ name }) => /\balready (?:done|implemented|complete)/i.test(name))) return true;
  const saysDone = (cell: string) => STATUS.test(cell) || hasDoneMark(cell);
  const reports = lines.filter(
    ({ text }) => REPORTS.test(text) && text.split(/[|:]/).some(saysDone),
  );
  const rows = reports.filter(({ text }) => text.startsWith('|'));
  if (open.length > 0 && rows.length > sections.length - open.length) return true;
  if (open.length < sections.length || lines.some(({ text }) => /^\S+ +\[x\]/i.test(text)))
    return false;
  const intro = within(lines, { start: 0, end: sections[0]?.body.start ?? 0 });
  return reports.length > 0 || intro.some(({ text }) => TOLD.test(text));
}
