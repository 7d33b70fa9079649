import { groupBy } from '../../../base/collections';
import { isInstruction } from '../files/file-entry';
import type { Document } from '../markdown/document';
import { within } from '../markdown/lines';
import { isBackgroundTitle, isWorkTitle } from '../vocabulary';
import { LISTED_STEP, listedSteps, numberedItems, workBoxes } from './boxes';
import { checklist, layoutOf } from './checklist';
import { hasDoneMark, withoutDoneMark } from './done-marks';
import { mayBeWork, namesFiles, treeOf, type Node } from './heading-tree';
import { headingSections, noSpan, type Format } from './plan-format';
import { BOX } from './signs';

/** "Step 2", "Phase 2" or "2." headings, as Claude Code's plan mode writes them. */
export const stepHeadings: Format = (outline) => {
  const { document, headings } = outline;
  const nodes = treeOf(headings, document);
  const [series = [], ...rivals] = candidates(nodes, document);
  const units = leavesOf(series, document);
  // A schedule only refers to the work, which may be a checklist elsewhere.
  const boxes = workBoxes(document.lines);
  const inside = series.flatMap((node) => linesOf(node, document));
  const isBrief =
    series.every(isSchedule) || boxes.length - workBoxes(inside).length > inside.length;
  if (units.length === 0) return undefined;
  const listed = isBrief && boxes.length > units.length * 3 && checklist(outline);
  if (listed) return { ...listed, isGuess: true };
  if (areBoxesTheTasks(units, document)) {
    // Boxes before and after the phases are checklists of some other kind.
    const phases = { start: series[0]?.heading.start ?? 0, end: series.at(-1)?.end ?? 0 };
    return checklist(outline, series.every(isPhase) ? within(document.lines, phases) : undefined);
  }
  // Items that are numbered through all of the phases are tasks, and not the steps of one phase.
  const lists = units.map((unit) =>
    linesOf(unit, document).filter(({ text, indent }) => indent === 0 && LISTED_STEP.test(text)),
  );
  const items = numberedItems(lists.flat(), LISTED_STEP);
  const isListed = units.every(({ kind }, at) => kind === 'phase' && lists[at]?.length);
  if (isListed && items.every(({ idSpan }) => idSpan.start < idSpan.end))
    return layoutOf('steps', outline, items);
  const tasks = new Map(withDistinctIds(units).map(({ heading, task }) => [heading, task]));
  const tagged = headings.map((heading) => ({ ...heading, task: tasks.get(heading) }));
  const sections = headingSections(document.prose, tagged);
  // Phases are always work, but "Step 2" may describe the product, and "Part 2" may be a chapter.
  const fillsFile = series[0]?.kind === 'step' && sizeOf(series) > document.prose.length * 0.7;
  const isWork = series.every(isPhase) || fillsFile || readAsWork(series, document);
  // If only some parts of the phases have boxes, the others may be the design of that work.
  const boxed = units.filter((unit) => workBoxes(linesOf(unit, document)).length > 0).length;
  const isMixed = units.length > series.length && boxed > 0 && boxed * 2 < units.length;
  // Numbers that start again, or that count different things, are several series.
  const ids = new Set(series.map(({ task }) => task?.id));
  const isSeveral = ids.size < series.length || series.some(({ word }) => word !== series[0]?.word);
  // With no colon or dash after its number, "Phase 2 budget" may only be about that phase.
  const isWeak = !isWork || isMixed || isSeveral || !series.some(({ task }) => task?.separated);
  const isGuess = isWeak || series.every(isDoubted) || leavesWorkOut(series, rivals.flat(), nodes);
  return { name: 'steps', sections, pathsInProse: true, sharesRest: true, isGuess };
};

/** The steps under such a title are the product's, and not work. */
const DESCRIBES =
  /\b(?:ar(?:ch|qu)itec?tu\w+|flows?|journeys?|how it works)(?:\W*$| overview| \()/i;

const linesOf = ({ heading, end }: Node, { lines }: Document) =>
  within(lines, { start: heading.end, end });
const sizeOf = (nodes: Node[]) =>
  nodes.reduce((sum, { heading, end }) => sum + end - heading.start, 0);
const isPhase = ({ kind, word }: Node) => kind === 'phase' && word !== 'part';
const isUnderWork = ({ above }: Node) => above.some(({ heading }) => isWorkTitle(heading.title));
/** Unlike the parts of "Changes", those of "Approach" or "Implementation" may only be a design. */
const isCalledWork = ({ kind, above: [up] }: Node) =>
  kind === 'step' || /changes|steps|tasks|fixes|work|milestones/i.test(up?.heading.title ?? '');
const isSchedule = ({ above: [up] }: Node) =>
  /order|timeline|priorit|rollout|schedule|quick ?start/i.test(up?.heading.title ?? '');
const titlesOver = ({ above }: Node) =>
  above.flatMap(({ kind = 'number', heading }) => (kind === 'number' ? heading.title : []));
const isInBackground = (node: Node) => titlesOver(node).some(isBackgroundTitle);
const isAside = (node: Node) => isSchedule(node) || isInBackground(node);
const isDoubted = (node: Node) => isAside(node) || node.word === 'part';

function outermost(nodes: Node[]): Node[] {
  const all = new Set(nodes);
  return nodes.filter(({ above }) => !above.some((up) => all.has(up)));
}

/**
 * The series of headings that could be the plan's tasks, the likeliest first: steps and phases,
 * then other numbered headings that read as work, and then steps in a schedule or the background.
 */
function candidates(nodes: Node[], document: Document): Node[][] {
  // "Phase 1 rules", next to "Phase 1: Set up", only refers to that phase.
  const keyOf = ({ kind, task }: Node) => `${kind} ${task?.id}`;
  const titled = new Set(nodes.filter(({ task }) => task?.separated).map(keyOf));
  const own = nodes
    .filter((node) => node.task && !titlesOver(node).some((title) => DESCRIBES.test(title)))
    .filter((node) => node.task?.separated === true || !titled.has(keyOf(node)));
  // Beside phases, parts are the document's chapters.
  const chapter = own.some(isPhase) && 'part';
  const named = outermost(own.filter(({ kind, word }) => kind !== 'number' && word !== chapter));
  const wordUnder = new Map(named.map(({ above, word }) => [above[0], word]));
  // A finished phase is often moved to a section such as "Current progress".
  const current = new Set(named.filter((node) => !isAside(node)).map(keyOf));
  const isPast = (node: Node) => hasDoneMark(node.heading.title) && !current.has(keyOf(node));
  const main = named.filter((node) => !isAside(node) || (current.size > 0 && isPast(node)));
  const byWord = [...groupBy(main, ({ above }) => wordUnder.get(above[0])).values()];
  const numbered = own.filter((node) => node.kind === 'number' && !isInBackground(node));
  const [inWork, others] = [outermost(numbered.filter(isUnderWork)), outermost(numbered)];
  // A list of steps wins over numbered chapters, unless most of them have a list of their own.
  const listed = listedSteps(document);
  const holders = others.filter(({ heading, end }) => within(listed, { ...heading, end }).length);
  const isOutdone = listed.length > 0 && holders.length * 2 <= others.length;
  const yieldToList = isOutdone && !others.every(({ word }) => word);
  return [
    ...byWord.sort((a, b) => sizeOf(b) - sizeOf(a)),
    inWork.length > 1 ? inWork : !yieldToList && readAsWork(others, document) ? others : [],
    named.filter((node) => isSchedule(node) || (isAside(node) && node.kind === 'phase')),
  ].filter((series) => leavesOf(series, document).length > 1);
}

const TRACKS_WORK =
  /\*\*(?:Tasks|Status)\b|^#+ \W*(?:Files\b|Tasks\b|(?:Feature|Item|Issue|Week|Day|Workstream) #?\w)|^[-*+] +\[.\]/m;

/** Whether most of the headings are called work, are instructions, or have files or a status. */
function readAsWork(series: Node[], document: Document): boolean {
  const { prose } = document;
  const isWork = (node: Node) =>
    (isUnderWork(node) && isCalledWork(node)) ||
    isInstruction(node.task?.name ?? '') ||
    isInstruction(linesOf(node, document)[0]?.text.replace(/^[-*\d. ]+|\*+/g, '') ?? '') ||
    hasDoneMark(node.heading.title) ||
    namesFiles(node, prose) ||
    TRACKS_WORK.test(prose.slice(node.heading.start, node.end));
  return series.filter(isWork).length * 2 > series.length;
}

/** Whether the series skips a number, or other headings that may be work are outside it. */
function leavesWorkOut(series: Node[], rivals: Node[], nodes: Node[]): boolean {
  const numbers = series.map(({ task }) => parseInt(task?.id ?? ''));
  const before = [series[0]?.word ? 0 : NaN, ...numbers];
  if (numbers.some((number, at) => number - (before[at] ?? 0) > 1)) return true;
  const next = `${series[0]?.word || '?'} ${(numbers.at(-1) ?? 0) + 1}`;
  if (nodes.some(({ word, task }) => `${word} ${task?.id}` === next)) return true;
  const [read, parents] = [new Set(series), new Set(series.map(({ above }) => above[0]))];
  const beside = nodes.filter((node) => parents.has(node.above[0]) && isUnderWork(node));
  // Numbered headings outside the phases are usually the design that the phases carry out.
  const others = rivals.filter(({ kind }) => kind !== 'number' || !series.every(isPhase));
  return [...beside.filter(mayBeWork), ...others.filter((node) => !isAside(node))].some(
    (node) => ![node, ...node.above].some((each) => read.has(each)),
  );
}

/** Replaces each heading by its steps, if it has any. */
function leavesOf(series: Node[], document: Document): Node[] {
  const holders = series.filter(({ kind, inner }) => kind !== 'step' && inner.length > 0);
  const ids = holders.flatMap(({ inner }) => inner.map(({ task }) => task?.id));
  const countOn =
    holders.length * 2 > Math.max(2, series.length) && new Set(ids).size === ids.length;
  return series.flatMap((node) => {
    // "2.1" under "Phase 2" is a step. "1." under it is one of its files or parts, unless the next
    // phase continues the count, and so is "2a" if the phase opens with text of its own.
    const hasIntro = !linesOf(node, document)[0]?.text.startsWith('#');
    const steps = (node.kind === 'step' ? [] : node.inner).filter(({ kind, task }) => {
      const id = (task?.id ?? '').replace(hasIntro ? '-' : /-|(?<=^\d+)[a-z]$/i, '.');
      const isOwn = node.kind === 'phase' && id.startsWith(`${node.task?.id}.`);
      return kind === 'step' || isOwn || (countOn && /[\d.]$/.test(id));
    });
    return steps.length > 0 ? leavesOf(steps, document) : node;
  });
}

/** Whether the headings only group checkboxes. A checklist would lose a heading that has none. */
function areBoxesTheTasks(units: Node[], document: Document): boolean {
  if (units.filter(({ kind }) => kind === 'step').length > 1) return false;
  const hasBox = (unit: Node) => linesOf(unit, document).some(({ text }) => BOX.test(text));
  const boxed = new Set(units.filter(hasBox).map(({ task }) => task?.id));
  const lines = units.flatMap((unit) => linesOf(unit, document));
  const text = lines.filter(
    ({ text, indent }) => indent < 2 && !/^(?:#|---|\*\*[^*]+\*\*:?$)/.test(text),
  );
  return (
    units.every(({ task }) => boxed.has(task?.id)) && workBoxes(lines).length * 2 >= text.length
  );
}

/**
 * Makes the steps' ids unique. A step that is listed in brief and then in full counts once. If the
 * numbering restarts, ids are prefixed with their phase's, or else renumbered.
 */
function withDistinctIds(all: Node[]): Node[] {
  const inPhase = ({ task, above }: Node) =>
    [above.find(({ kind }) => kind)?.task?.id ?? [], task?.id ?? []].flat().join('.');
  const twins = groupBy(all, (node) => inPhase(node) + withoutDoneMark(node.task?.name ?? ''));
  const fuller = (a: Node, b: Node) => (sizeOf([b]) > sizeOf([a]) ? b : a);
  const fullest = new Set([...twins.values()].map((same) => same.reduce(fuller)));
  const units = all.filter((node) => fullest.has(node));
  const schemes = [units.map(({ task }) => task?.id), units.map(inPhase)];
  const ids = schemes.find((each) => new Set(each).size === units.length);
  return units.map((node, at) => {
    const [{ task }, id] = [node, ids?.[at] ?? String(at + 1)];
    if (!task || id === task.id) return node;
    return { ...node, task: { ...task, id, idSpan: noSpan(task.idSpan.start) } };
  });
}
