import type { Document } from '../markdown/document';
import { spanAt, type Line } from '../markdown/lines';
import { PHASE, TASK_WORD } from '../markdown/task-heading';
import { CRITERIA_WORDS, isWorkTitle, STEP_OR_PHASE, wholeWord } from '../vocabulary';
import { noSpan } from './plan-format';
import { BOX, type ListItem } from './signs';

const CRITERIA = new RegExp(wholeWord(CRITERIA_WORDS), 'i');
const IS_PHASE = new RegExp(`^\\P{L}*${PHASE}(?!\\W*(?:exit|success|acceptance|completion))`, 'iu');

interface Box {
  line: Line;
  /** The headings and the label above it. */
  titles: string[];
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
        boxes.push({ line, titles: above });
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
  `^\\*{0,2}(?:(?:${TASK_WORD}|${STEP_OR_PHASE}) ?|#|(?=\\d+(?:\\.\\d+)*[.):]|\\d+\\.\\d))(\\d{1,6}(?:\\.\\d{1,4})*[a-z]?|[一二三四五六七八九])(?=[*.):：]*(?: |$)|：)`,
  'i',
);

/** Gives each item its written id, or the next free number if that is missing or taken. */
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

const NAMED_STEP = `\\*\\*step \\d|(?:\\*\\*)?${STEP_OR_PHASE} ?[\\d一二三四五六七八九][\\d.]*[* ]*[:：(—–-]`;
export const LISTED_STEP = new RegExp(
  `^(?:(?=\\d{1,4}[.)] |\\*\\*\\d{1,4}\\.)|(?:[-*+] +)?(?=${NAMED_STEP}))`,
  'i',
);

export function listedSteps({ lines }: Document): Line[] {
  let isWork = false;
  const steps = lines.filter(({ text, indent }) => {
    if (/^#{1,6} /.test(text)) isWork = !text.startsWith('# ') && isWorkTitle(text);
    else isWork ||= /^\**(?:phases|milestones)[*:]+$/i.test(text);
    return indent === 0 && LISTED_STEP.test(text) && (isWork || !/^\**\d|^. /.test(text));
  });
  // Under bold or named steps, a numbered list holds one step's details.
  const titles = steps.filter(({ text }) => !/^\d|^. /.test(text));
  const numbered = steps.filter(({ text }) => !/^. /.test(text));
  return [titles, numbered, steps].find(({ length }) => length > 1) ?? [];
}
