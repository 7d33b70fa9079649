import type { Document } from '../markdown/document';
import { lineFrom, within } from '../markdown/lines';
import { PHASE_WORDS, STEP_WORDS, wholeWord } from '../vocabulary';
import { hasDoneMark } from './boxes';
import { bmad, checklist, conductor, numberedList } from './checklist';
import { cursor } from './cursor';
import { gsd } from './gsd';
import { BOLD_TASKS, kiro, openspec, speckit, speckitHeadings, taskList } from './lists';
import { isLeaf, taskHeadings, type Format, type Layout, type Outline } from './plan-format';
import { isSpecKitDesign } from './signs';
import { stepHeadings } from './step-headings';
import { taskMasterJson, taskMasterText } from './task-master';

/** The first format that matches a file is used, so the most distinctive come first. */
const FORMATS: Format[] = [
  ...[taskMasterJson, taskMasterText, cursor, gsd, bmad, speckit, openspec, conductor],
  ...[taskList, kiro, speckitHeadings, taskHeadings, ...BOLD_TASKS],
  // These have no task ids, so what they find may be a guess.
  ...[stepHeadings, checklist, numberedList],
];

export function findLayout(outline: Outline): Layout {
  for (const read of isSpecKitDesign(outline.document) ? [] : FORMATS) {
    const layout = read(outline);
    if (layout) return layout;
  }
  return { name: 'markdown', sections: [] };
}

const SAYS_WORK = new RegExp(
  `^(?:[#*].*${wholeWord([...STEP_WORDS, ...PHASE_WORDS])}|#.*(?<!next )(?:tasks|steps|changes|to-?do|implementation)|.{0,8}\\bTask:)`,
  'i',
);

/**
 * Whether steps or boxes may be only a detail of the document: they are a small part of it, or less
 * than half of it and under no heading that calls them work.
 */
export function isGuess({ source, lines }: Document, { name, sections }: Layout): boolean {
  if (name !== 'steps' && name !== 'checklist') return false;
  // A plan or phase that is marked as done, above open tasks, leaves it unclear what is left to do.
  const open = sections.filter(({ stated }) => !stated?.done);
  const title = /^# .*/.exec(lines[0]?.text ?? '')?.[0].replace(/^\P{L}+/u, '');
  if (open.some(({ phase }) => [title, phase?.value].some((text = '') => hasDoneMark(text))))
    return true;
  const inTasks = sections.filter(isLeaf).flatMap(({ body }) => within(lines, body));
  const named = sections.filter(({ heading, context }) =>
    [heading, ...context].some(({ start }) => SAYS_WORK.test(lineFrom(source, start).text)),
  );
  return (
    inTasks.length <
    lines.filter(({ text }) => !text.startsWith('#')).length *
      (named.length * 2 > sections.length ? 0.15 : 0.5)
  );
}
