import type { PlanFormat } from '../../plan';
import type { Document } from '../markdown/document';
import type { Line } from '../markdown/lines';
import type { ChecklistItem } from './checklist';
import type { Section } from './section';

/** What sets one kind of `tasks.md` apart. The rest is read as in any plan. */
export interface ChecklistFormat {
  name: PlanFormat;
  /** One item shows that a file is a plan, since no other kind of document is written so. */
  unmistakable?: boolean;
  /** Its items are tasks only where no heading is a task. */
  lastResort?: boolean;
  findItems: (lines: Line[]) => ChecklistItem[];
  /** Whether `item` is a sub-task of `above`. */
  holds(above: ChecklistItem, item: ChecklistItem): boolean;
  /** The marks between an id and its name. */
  marks: RegExp;
  /** Each batch waits for the one before it. Undefined when the file says nothing of order. */
  batches(document: Document, leaves: Section[]): Section[][] | undefined;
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
