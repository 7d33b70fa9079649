import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import { nextFreeId } from '../free-id';
import type { Document } from '../markdown/document';
import { spanOf, within } from '../markdown/lines';
import { outerBoxes } from './boxes';
import { hasDoneMark, withDoneMark } from './done-marks';
import { allowsLooseTasks, isBackgroundTitle, isWorkTitle, listedSteps } from './loose';
import { treeOf, withDistinctIds, type Node } from './numbered-headings';
import type { Format } from './plan-format';
import { openingOf } from './section';
import { BOX } from './signs';
import { headingSections } from './task-headings';

/** "Step 2", "Phase 2" or "2." headings, as Claude Code's plan mode writes them. */
export const stepHeadings: Format = {
  name: 'steps',
  read({ document, headings }) {
    if (!allowsLooseTasks(document)) return undefined;
    const nodes = treeOf(headings, document);
    const units = unitsOf(nodes, document);
    if (units.length === 0) return undefined;
    const tasks = new Map(withDistinctIds(units).map(({ heading, task }) => [heading, task]));
    const tagged = headings.map((heading) => ({ ...heading, task: tasks.get(heading) }));
    const sections = headingSections(document.prose, tagged);
    for (const section of sections) {
      withDoneMark(section, within(document.lines, openingOf(section)));
      if (hasDoneMark(section.phase?.value ?? '')) section.stated = { done: true };
    }
    return {
      sections,
      pathsInProse: true,
      sharesRest: true,
      diagnostics: unnumbered(nodes, units),
    };
  },
};

/** Warns of "### Tests" beside "### 1." and "### 2.", where their parent holds nothing but the work. */
function unnumbered(nodes: Node[], units: Node[]): Diagnostic[] {
  const lastUnder = new Map(units.map((unit) => [unit.above[0], unit]));
  const taken = new Set(units.map(({ task }) => task?.id));
  return nodes.flatMap(({ heading, kind, above: [parent] }) => {
    const last = lastUnder.get(parent);
    if (kind || !last?.task || !parent || !isWorkTitle(parent.heading.title)) return [];
    if (isBackgroundTitle(heading.title) || /\b(?:no|not|files?|order)\b/i.test(heading.title))
      return [];
    const id = nextFreeId(last.task.id, taken);
    const label =
      last.kind === 'number' ? `${id}.` : `${last.kind === 'step' ? 'Step' : 'Phase'} ${id}:`;
    const edits = [
      {
        span: spanOf(heading),
        text: `${'#'.repeat(last.heading.level)} ${label} ${heading.title}`,
      },
    ];
    const message =
      'This heading has no number, as the steps beside it have, so it will not run. If it is work, number it.';
    return diagnostic('unread-task', spanOf(heading), message, {
      fixes: () => [{ title: `Number it ${id}`, edits }],
    });
  });
}

/** The finest headings that are whole pieces of work. None where boxes are the units. */
function unitsOf(nodes: Node[], document: Document): Node[] {
  const inBackground = ({ above }: Node) =>
    above.some(
      ({ kind, heading }) => (!kind || kind === 'number') && isBackgroundTitle(heading.title),
    );
  // "Phase 1 rules", beside "Phase 1: Set up", only speaks of that phase.
  const keyOf = ({ kind, task }: Node) => `${kind} ${task?.id}`;
  const titled = new Set(nodes.filter(({ task }) => task?.separated).map(keyOf));
  const own = nodes.filter((node) => node.task?.separated === true || !titled.has(keyOf(node)));
  const of = (kind: Node['kind']) => {
    const all = own.filter(
      (node) =>
        node.kind === kind && !node.above.some((up) => up.kind === kind && kind !== 'number'),
    );
    const inWork = all.filter((node) => !inBackground(node));
    return inWork.length > 0 || kind === 'number' ? inWork : all;
  };
  const isUnder = (node: Node, kind: Node['kind']) => node.above.some((up) => up.kind === kind);
  const steps = of('step');
  const phases = of('phase').filter((node) => !isUnder(node, 'step'));
  const numbered = of('number');
  // "2.1" under "Phase 2" is a step. "1." under it is one of its files or parts, and so is "2a"
  // if the phase opens with text of its own.
  const isBare = ({ heading, end }: Node) =>
    within(document.lines, { start: heading.end, end })[0]?.text.startsWith('#');
  const inPhases = numbered.filter(({ task, above: [up] }) => {
    if (up?.kind !== 'phase' || !task) return false;
    const id = isBare(up) ? task.id.replace(/[a-z]$/, '.') : task.id;
    return id.startsWith(`${up.task?.id}.`);
  });
  const leaves = phases.length > 0 ? [...steps, ...inPhases] : steps;
  const holders = new Set(leaves.flatMap(({ above }) => above));
  const called = new Set([...leaves, ...phases.filter((phase) => !holders.has(phase))]);
  const units =
    called.size > 1 ? nodes.filter((node) => called.has(node)) : numberedWork(numbered, document);
  if (steps.length > 1) return units;
  const lists = units.filter((unit) => isList(unit, document));
  return lists.length * 2 >= units.length ? [] : units;
}

/** The numbered headings under "Changes" and the like; failing such, those that are no background. */
function numberedWork(numbered: Node[], document: Document): Node[] {
  const isWork = ({ above }: Node) => above.some(({ heading }) => isWorkTitle(heading.title));
  const inWork = numbered.filter(isWork);
  if (inWork.length < 2 && listedSteps(document).length > 0) return [];
  const found = new Set(inWork.length > 1 ? inWork : numbered);
  const outer = [...found].filter(({ above }) => !above.some((up) => found.has(up)));
  // "1. Overview, 2. Design, 3. Risks" are a document's chapters.
  const chapters = outer.filter(
    ({ task }) => /^\S+(?: \S+)?$/.test(task?.name ?? '') && isBackgroundTitle(task?.name ?? ''),
  );
  return outer.length > 1 && (inWork.length > 1 || chapters.length < 2) ? outer : [];
}

/** A heading that only gathers boxes. */
function isList({ heading, end }: Node, { lines, fences }: Document): boolean {
  const span = { start: heading.end, end };
  const own = within(lines, span).filter(
    ({ text, indent }) => !text.startsWith('#') && (indent < 2 || BOX.test(text)),
  );
  const boxes = outerBoxes(own).filter(({ kind }) => kind !== 'criterion');
  const others = own.filter(
    ({ text }) => !BOX.test(text) && !/^(?:-{3,}|\*\*[^*]+\*\*:?)$/.test(text),
  );
  return boxes.length > 0 && boxes.length >= others.length + 3 * within(fences, span).length;
}
