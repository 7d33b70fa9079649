import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { lineEnding } from '../../base/text';
import { outerBoxes } from './formats/boxes';
import { isBackgroundTitle } from './formats/loose';
import type { NamedLayout } from './formats/plan-format';
import { isLeaf, noSpan, type Section } from './formats/section';
import { BOX } from './formats/signs';
import { nextFreeId } from './free-id';
import type { Document } from './markdown/document';
import { lineStart, spanOf, within, type Line } from './markdown/lines';
import { SPECKIT_ID, TASK_WORD, type Heading } from './markdown/task-heading';
import { plainText } from './patterns';

/** Lists that keep track of the tasks, or of what must hold before or after them. */
const TRACKING =
  /check ?list|checkpoint|gate|progress|status|prereq|pre-?flight|before|complet|coverage|deliverable|metrics|门禁|检查|清单|指标|チェック/i;
const NAMES_A_TASK = new RegExp(`(?:${TASK_WORD}|phase)s? ?\\d|\\b${SPECKIT_ID}`, 'i');

/** One warning for each section whose open boxes belong to no task that runs. */
export function strayBoxes(
  document: Document,
  headings: Heading[],
  { sections, name }: NamedLayout,
  isReported: (heading: Heading) => boolean,
): Diagnostic[] {
  const leaves = sections.filter(isLeaf);
  // A story's other sections are notes on its tasks.
  if (leaves.length === 0 || name === 'bmad') return [];
  const starts = new Set(sections.map(({ heading }) => heading.start));
  const lines = [undefined, ...leaves].flatMap((leaf, index) =>
    within(document.lines, {
      start: leaf?.body.end ?? 0,
      end: leaves[index]?.body.start ?? Infinity,
    }),
  );
  const headingOver = ({ start }: Line) => within(headings, { start: 0, end: start }).at(-1);
  const open = outerBoxes(
    lines.filter(({ start, text }) => text.startsWith('#') || !starts.has(start)),
  )
    .filter(
      ({ line, kind, titles }) =>
        kind === 'work' &&
        /^\S+ +\[ \]/.test(line.text) &&
        !NAMES_A_TASK.test(line.text) &&
        !titles.some((title) => TRACKING.test(title) || isBackgroundTitle(title)),
    )
    .map(({ line }) => line);
  return [...groupBy(open, headingOver)].flatMap(([heading, [first, ...others]]) => {
    if (!first || (heading && isReported(heading))) return [];
    const subject = others.length > 0 ? `These ${others.length + 1} boxes are` : 'This box is';
    const message = `${subject} in no task that runs, so no agent will do the work. Make a task of it, or move it into one.`;
    const fixes = () => makeTask(document, sections, [first, ...others], heading);
    return diagnostic('unread-task', spanOf(first), message, { fixes });
  });
}

/** Spelled as the nearest task is: a heading above the boxes, or an id in each. */
function makeTask(
  { text, source }: Document,
  sections: Section[],
  boxes: [Line, ...Line[]],
  over: Heading | undefined,
): Fix[] {
  const [first] = boxes;
  const leaves = sections.filter(isLeaf);
  const group = sections.findLast(({ body }) => body.start < first.start && first.start < body.end);
  const model =
    group?.children[0] ?? leaves.findLast(({ body }) => body.start < first.start) ?? leaves[0];
  if (!model || model.idSpan.start === model.idSpan.end) return [];
  const taken = new Set(sections.map(({ id }) => id));
  const lead = source.slice(model.heading.start, model.idSpan.start);
  const gap = /^[*.:：)\s—–-]*/.exec(source.slice(model.idSpan.end, model.heading.end))?.[0] ?? '';
  const label = () => {
    const id = nextFreeId(model.id, taken);
    taken.add(id);
    return `${lead.replace(BOX, '')}${id}${gap || ': '}`.replace(/\*|^\S+ +\[.\] */g, '');
  };
  const name = plainText(over && !group ? over.title : first.text.replace(BOX, ''));
  const eol = lineEnding(text);
  const edits = lead.startsWith('#')
    ? [{ span: noSpan(lineStart(source, first.start)), text: label() + name + eol + eol }]
    : boxes.map((box) => ({
        span: noSpan(box.start + (BOX.exec(box.text)?.[0].length ?? 0)),
        text: label(),
      }));
  return [{ title: edits.length > 1 ? 'Make tasks of them' : 'Make a task of it', edits }];
}
