import { slice, type Span } from '../../../base/text';
import { lineFrom, within } from '../markdown/lines';
import { STEP_OR_PHASE } from '../vocabulary';
import { bmad, checklist, conductor, numberedList } from './checklist';
import { cursor } from './cursor';
import { hasUnreadProgress, readDoneMarks } from './done-marks';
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

const SAYS_WORK = new RegExp(
  `^(?:(?:[#*].*)?(?:(?<![a-z])${STEP_OR_PHASE} ?(?:[\\d一二三]|[A-Z]\\b)|第.[步阶階周]|\\d단계)|#.*(?<!next )(?:tasks|steps|changes|to-?do|implementation)|.{0,8}\\bTask:)`,
  'i',
);

export function findLayout(outline: Outline): Layout {
  const { source, lines, executionMode } = outline.document;
  // Under an Execution Mode block that lists no tasks, the whole plan or each workstream is the task.
  const allowsLoose = !executionMode || /\btasks *:/.test(slice(source, executionMode.yaml));
  const saysWork = ({ start }: Span) => SAYS_WORK.test(lineFrom(source, start).text);
  for (const read of isSpecKitDesign(outline.document) ? [] : FORMATS) {
    const layout = read(outline);
    if (!layout) continue;
    readDoneMarks(layout, outline.document);
    const { name, sections } = layout;
    if (name !== 'steps' && name !== 'checklist' && name !== 'kiro') return layout;
    const inTasks = sections.filter(isLeaf).flatMap(({ body }) => within(lines, body));
    const share = inTasks.length / lines.filter(({ text }) => !text.startsWith('#')).length;
    // Any document may have a few numbered boxes, but they are most of a file of Kiro's.
    if (name === 'kiro') return { ...layout, isGuess: share < 0.3 };
    const called = sections.filter(({ heading, context }) => [heading, ...context].some(saysWork));
    const isCalledWork = called.length * 2 > sections.length;
    // A few boxes that nothing calls work are a detail of some other kind of document.
    if (!allowsLoose || (name === 'checklist' && !isCalledWork && share < 0.15)) continue;
    const isList = read === numberedList;
    const isSmall = share < (!isCalledWork ? 0.5 : isList ? 0.2 : 0.1);
    // A list that starts again is several lists, and some of them may not be work.
    const restarts = isList && sections.some(({ idSpan }) => idSpan.start === idSpan.end);
    const isGuess = isSmall || restarts || hasUnreadProgress(layout, outline.document);
    return { ...layout, isGuess: isGuess || layout.isGuess };
  }
  return { name: 'markdown', sections: [] };
}
