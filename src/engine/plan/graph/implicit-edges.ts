import { groupBy, unique, uniqueBy } from '../../base/collections';
import { covers, pathKey } from '../paths';
import type { FileEntry } from '../plan';
import { isAnnotated, isPending, needsIn, type Link, type TaskNode } from './node';
import { Ancestry, knotsOf, needsFirst } from './order';
import { PathIndex } from './path-index';

// The edges that give way. Each points back along one order of the tasks, so none closes a cycle.
// A done task satisfies its dependents at once, so no order may be counted on through it.

export interface Write {
  node: TaskNode;
  file: FileEntry;
}

/** A write, with the earlier ones that nothing but plan order keeps apart from it. */
export interface Overlap extends Write {
  earlier: Write[];
}

export const isBarrier = ({ task }: TaskNode) =>
  !task.done && !isAnnotated(task) && task.files.length === 0;

/** An order that obeys every `firm` link, and each `preferred` one that lies on no cycle. */
export function settleOrder<T>(vertices: T[], firm: Link<T>[], preferred: Link<T>[]): T[] {
  const [firmNeeds, allNeeds] = [needsIn(firm), needsIn([...firm, ...preferred])];
  const knots = knotsOf(vertices, allNeeds);
  const members = groupBy(vertices, (vertex) => knots.get(vertex));
  const knotNeeds = (knot: T | undefined) =>
    (members.get(knot) ?? [])
      .flatMap(allNeeds)
      .map((need) => knots.get(need))
      .filter((other) => other !== knot);
  return needsFirst([...members.keys()], knotNeeds).flatMap((knot) => {
    const inside = members.get(knot) ?? [];
    return inside.length === 1 ? inside : needsFirst(inside, firmNeeds);
  });
}

/** One after another. `last` is who to wait for, to come after them all. */
export function chain(nodes: TaskNode[], why: string) {
  const links: Link[] = [];
  let last: TaskNode | undefined;
  nodes.forEach((from, index) => {
    for (const need of unique([nodes[index - 1], last])) {
      if (need) links.push({ from, need, reason: 'order', why });
    }
    if (isPending(from)) last = from;
  });
  return { links, last };
}

/** The `overlap` and `barrier` edges, given the links that already order the tasks. */
export function yieldingLinks(order: TaskNode[], given: Link[], withBarriers: boolean) {
  const pending = order.filter(isPending);
  const givenNeeds = needsIn(given);
  const [stated, actual] = [new Ancestry(pending), new Ancestry(pending)];
  const [links, overlaps] = [[] as Link[], [] as Overlap[]];
  const latestWrites = new PathIndex<Write & { place: number }>();
  let barrier: TaskNode | undefined;
  let sinceBarrier: TaskNode[] = [];

  pending.forEach((node, place) => {
    const wait = (need: TaskNode, reason: Link['reason'], why: string) => {
      if (actual.follows(node, need)) return;
      links.push({ from: node, need, reason, why });
      actual.add(node, need);
    };
    for (const need of givenNeeds(node).reverse()) {
      stated.add(node, need);
      actual.add(node, need);
    }

    const own = uniqueBy(node.writes, ({ path }) => pathKey(path)).map((file) => ({
      file,
      met: latestWrites.overlapping(file.path).sort((a, b) => b.value.place - a.value.place),
    }));
    for (const { file, met } of own) {
      const earlier = met.map(({ value }) => value).filter((w) => !stated.follows(node, w.node));
      if (earlier.length > 0) overlaps.push({ node, file, earlier });
      for (const write of earlier) {
        wait(write.node, 'overlap', `both write ${sharedPath(file.path, write.file.path)}`);
      }
      // Whoever meets a covered write from now on meets this one too, which comes after it.
      for (const entry of met) if (covers(file.path, entry.path)) latestWrites.remove(entry);
      latestWrites.add(file.path, { node, file, place });
    }

    if (!withBarriers) return;
    if (isBarrier(node)) {
      const why = `${node.label} lists no files, so it waits for every earlier task`;
      for (const need of sinceBarrier.toReversed()) {
        if (need.index < node.index) wait(need, 'barrier', why);
      }
      sinceBarrier = sinceBarrier.filter((other) => !actual.follows(node, other));
      barrier = node;
    } else if (barrier && barrier.index < node.index && !isAnnotated(node.task)) {
      wait(barrier, 'barrier', `${barrier.label} lists no files, so it could change any`);
    }
    sinceBarrier.push(node);
  });
  return { links, overlaps };
}

/** The narrower of two paths that overlap. */
export const sharedPath = (a: string, b: string) => (covers(b, a) ? a : b);
