import { slice } from '../../../base/text';
import { isInstruction } from '../files/file-entry';
import type { Document } from '../markdown/document';
import { BULLET, fieldsOf } from '../markdown/fields';
import { spanAt, type Line } from '../markdown/lines';
import { PHASE, TASK_WORD } from '../markdown/task-heading';
import {
  BACKGROUND_WORDS,
  CHECKING_WORDS,
  CRITERIA_WORDS,
  wholeWord,
  WORK_WORDS,
} from '../vocabulary';
import { noSpan, type Section } from './plan-format';
import { BOX, type ListItem } from './signs';

const CRITERIA = new RegExp(wholeWord(CRITERIA_WORDS), 'i');
const IS_PHASE = new RegExp(`^\\P{L}*${PHASE}(?!\\W*(?:exit|success|acceptance|completion))`, 'iu');
const CHECKING = new RegExp(wholeWord(CHECKING_WORDS), 'i');

export interface Box {
  line: Line;
  /** The headings and the label above it. */
  titles: string[];
  /** Whether it is work or checks the work, judging by those titles. */
  kind: 'work' | 'check';
}

/** The checkboxes that are not nested in another, and are not acceptance criteria or principles. */
export function workBoxes(lines: Line[]): Box[] {
  const boxes: Box[] = [];
  let titles: { level: number; text: string }[] = [];
  let outer: Line | undefined;
  for (const line of lines) {
    const { text, indent } = line;
    if (outer && indent > outer.indent + 1) continue;
    outer = BOX.test(text) ? line : undefined;
    if (outer) {
      const above = titles.map((title) => title.text);
      // A phase may build something that is called "criteria" or "principles".
      if (!above.some((title) => CRITERIA.test(title) && !IS_PHASE.test(title)))
        boxes.push({
          line,
          titles: above,
          kind: above.some((title) => CHECKING.test(title)) ? 'check' : 'work',
        });
      continue;
    }
    const isLabel = /^\*\*[^*]{1,60}\*\*:?$|^\p{L}.{0,40}[:：]$/u.test(text);
    const level = /^#{1,6}(?= )/.exec(text)?.[0].length ?? (isLabel ? 7 : 0);
    if (level === 0) continue;
    titles = titles.filter((title) => title.level < level);
    if (level > 1) titles.push({ level, text });
  }
  return boxes;
}

const WRITTEN_ID = new RegExp(
  `^\\*{0,2}(?:(?:${TASK_WORD}|step) ?|#|(?=\\d+(?:\\.\\d+)*[.):]|\\d+\\.\\d))(\\d{1,6}(?:\\.\\d{1,4})*[a-z]?)(?=[*.):：]*(?: |$)|：)`,
  'i',
);

/**
 * Gives each item the id that it is written with, or the next free number if that is missing or
 * taken.
 */
export function numberedItems(lines: Line[], lead: RegExp = BOX): ListItem[] {
  const found = lines.map((line) => {
    const from = lead.exec(line.text)?.[0].length ?? 0;
    const [whole = '', id] = WRITTEN_ID.exec(line.text.slice(from)) ?? [];
    const end = line.start + from + whole.length;
    return { line, id, end };
  });
  const written = new Set(found.map(({ id }) => id));
  const taken = new Set<string>();
  let free = 0;
  return found.map(({ line, id, end }, index) => {
    if (id && !taken.has(id)) {
      taken.add(id);
      return { line, id, idSpan: spanAt(end - id.length, id) };
    }
    for (free = Math.max(free, index) + 1; written.has(String(free));) free++;
    return { line, id: String(free), idSpan: noSpan(end) };
  });
}

/** An item whose own box is ticked is finished, whatever is left open inside it. */
export function doneByOwnBox(sections: Section[], { source }: Document): Section[] {
  for (const section of sections) {
    if (/^\S+ +\[[xX]\]/.test(slice(source, section.heading))) section.stated = { done: true };
  }
  return sections;
}

/** Under an Execution Mode block that lists no tasks, the whole plan or each workstream is the task. */
export const allowsLooseTasks = ({ source, executionMode }: Document) =>
  !executionMode || /\btasks *:/.test(slice(source, executionMode.yaml));

const WORK = new RegExp(wholeWord(WORK_WORDS), 'i');
const BACKGROUND = new RegExp(wholeWord([...BACKGROUND_WORDS, ...CHECKING_WORDS]), 'i');

/**
 * Whether a section is background, like "Design decisions" or "Verification steps", whose numbered
 * parts are not tasks.
 */
export const isBackgroundTitle = (title: string) => BACKGROUND.test(title);

export const isWorkTitle = (title: string) => WORK.test(title) && !isBackgroundTitle(title);

export const LISTED_STEP = /^(?=\d{1,4}[.)] |\*\*(?:\d{1,4}\.|step \d))/i;

export function listedSteps({ lines }: Document): Line[] {
  let isWork = false;
  const steps = lines.filter(({ text, indent }) => {
    if (/^#{1,6} /.test(text)) isWork = !text.startsWith('# ') && isWorkTitle(text);
    return indent === 0 && LISTED_STEP.test(text) && (isWork || /^\*\*step/i.test(text));
  });
  // Under bold steps, a numbered list holds one step's details.
  const bold = steps.filter(({ text }) => text.startsWith('**'));
  return [bold, steps, bareList(lines)].find(({ length }) => length > 1) ?? [];
}

/** The items of a document that is only a title and a numbered list, if most are instructions. */
function bareList(lines: Line[]): Line[] {
  const items = lines.filter(({ text, indent }, at) => indent === 0 && (at > 0 || text[0] !== '#'));
  const orders = items.filter(({ text }) => isInstruction(text.replace(BULLET, '')));
  const isList = items.every(({ text }) => /^\d{1,4}[.)] (?!\[)/.test(text));
  return isList && orders.length * 2 > items.length ? items : [];
}

const TICK = '(?:[✅✓✔☑]\\uFE0F?|\\[[xX]\\])';
const WORD = '(?:done|completed?|finished|已完成|完了)';
/** A date or a tick may follow the word inside its brackets, as in "(done, 3 May)". */
const DETAIL = `(?: *(?:${TICK}|[-–—,:]? *(?:[a-z]{3,9} )?\\d[^()[\\]%/]{2,20}))?`;
const MARK = new RegExp(
  `(?:${TICK} *)?(?:(?<![a-z])[(\\[（]${WORD}${DETAIL}[)\\]）]|[-–—] +\\**${WORD}\\**$)|${TICK}(?: *\\**${WORD}\\**$)?`,
  'giu',
);
/** Matches a finished status, but not "done when…" or a list of values like "done | pending". */
const STATUS = new RegExp(
  `^\\W{0,4}(?:${TICK}|${WORD}(?![\\w ]*\\b(?:when|after|once)\\b)(?!\\w|\\W{0,3}(?:[|/]|or )))`,
  'iu',
);
/** Matches a title marked DONE in capitals, but not "Set the status to DONE". */
const UPPERCASE_DONE =
  /(?<!\b(?:to|as|is|or|and))\s(?:DONE|COMPLETED?)$|\s[-–—] +(?:DONE|COMPLETED?)\b/;
/** Matches the text before a step's name, such as "### Step 2:". */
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

/** Reads whether a step's first line or Status marks it as done, and records where ✅ goes. */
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
