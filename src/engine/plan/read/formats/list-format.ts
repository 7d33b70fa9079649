import { within } from '../markdown/lines';
import { listSections, type ListItem, type ListSyntax } from './list-sections';
import type { Layout, Outline } from './plan-format';
import type { Section } from './section';

export const isNested = (above: ListItem, item: ListItem) =>
  item.line.indent > above.line.indent + 1;

/** Reads the items as the plan's tasks, unless most are only the steps of tasks with headings. */
export function listLayout(
  outline: Outline,
  items: ListItem[],
  syntax: ListSyntax,
): Layout | undefined {
  const { document, headings, headed } = outline;
  const lines = items.map(({ line }) => line);
  const steps = headed.flatMap(({ parent, body }) => (parent ? [] : within(lines, body)));
  if (items.length - steps.length <= Math.max(steps.length, headed.length)) return undefined;
  return { sections: listSections(document, headings, items, syntax), pathsInProse: true };
}

/** Neighbours under one heading or group share a batch if both are marked as parallel. */
export function batchesByMark(
  leaves: Section[],
  isParallel: (leaf: Section) => boolean,
): Section[][] {
  const batches: Section[][] = [];
  for (const leaf of leaves) {
    const batch = batches.at(-1);
    const last = batch?.at(-1);
    const beside =
      last && last.parent === leaf.parent && last.phase?.span.start === leaf.phase?.span.start;
    if (beside && isParallel(last) && isParallel(leaf)) batch?.push(leaf);
    else batches.push([leaf]);
  }
  return batches;
}
