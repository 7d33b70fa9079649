import { spanAt, within, type Line } from '../markdown/lines';
import { listSections, type ListItem, type ListSyntax } from './list-sections';
import type { Layout, Outline } from './plan-format';
import type { Section } from './section';

// Kiro marks an optional task with a star after its box.
const BOX = '^[-*+] {1,4}\\[[^\\]]{0,2}\\](?:\\\\?\\*(?= ))? {1,4}';

/** `id` is a pattern whose one group is the id. */
export function itemFinder(id: string, flags = '', lead = BOX): (lines: Line[]) => ListItem[] {
  const pattern = new RegExp(lead + id, flags);
  return (lines) => {
    const items: ListItem[] = [];
    for (const line of lines) {
      const match = pattern.exec(line.text);
      if (match?.[1])
        items.push({
          line,
          id: match[1],
          idSpan: spanAt(line.start + match[0].lastIndexOf(match[1]), match[1]),
        });
    }
    return items;
  };
}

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
