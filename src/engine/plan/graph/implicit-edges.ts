import { groupBy, unique, uniqueBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { covers, isGlob, pathKey } from '../paths';
import type { FileEntry } from '../plan';
import {
  isAnnotated,
  isPending,
  needsIn,
  type Link,
  type RepositoryFiles,
  type TaskNode,
} from './graph';
import { Ancestry, componentsOf, needsFirst } from './order';
import { PathIndex } from './path-index';

// Implicit edges are added when two tasks write one file, or a task lists no files. They all follow
// one order of the tasks, which respects the explicit edges, so they cannot form a cycle. A done
// task blocks nothing, so two pending tasks are never ordered through it.

export interface Write {
  node: TaskNode;
  file: FileEntry;
}

/** A write, with the earlier writes of the same path that no explicit edge orders before it. */
export interface Overlap extends Write {
  earlier: Write[];
}

/**
 * Whether a task lists no files and no dependencies. It could write any file, so it is a barrier.
 */
export const isBarrier = ({ task }: TaskNode) =>
  !task.done && !isAnnotated(task) && task.files.length === 0;

/**
 * Returns an order that satisfies every `explicit` link, and each `preferred` link that is on no
 * cycle. For example, if tasks 1 and 2 write one file, 1 is preferred first. If 1 also depends on
 * 2, the order is 2, 1.
 */
export function chooseOrder<T>(vertices: T[], explicit: Link<T>[], preferred: Link<T>[]): T[] {
  const [explicitNeeds, allNeeds] = [needsIn(explicit), needsIn([...explicit, ...preferred])];
  const components = componentsOf(vertices, allNeeds);
  const members = groupBy(vertices, (vertex) => components.get(vertex));
  const componentNeeds = (component: T | undefined) =>
    (members.get(component) ?? [])
      .flatMap(allNeeds)
      .map((need) => components.get(need))
      .filter((other) => other !== component);
  return needsFirst([...members.keys()], componentNeeds).flatMap((component) => {
    const inside = members.get(component) ?? [];
    return inside.length === 1 ? inside : needsFirst(inside, explicitNeeds);
  });
}

/** Returns links that run `nodes` one after another, and the last of the nodes that is pending. */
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
export function implicitLinks(order: TaskNode[], given: Link[], withBarriers: boolean) {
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
      // A write that this one covers can be dropped: later tasks wait for this one, and so
      // transitively for it.
      for (const entry of met) if (covers(file.path, entry.path)) latestWrites.remove(entry);
      latestWrites.add(file.path, { node, file, place });
    }

    if (!withBarriers) return;
    if (isBarrier(node) || node.keepsPlace) {
      const cause = node.keepsPlace ? 'declares no dependencies' : 'lists no files';
      const why = `${node.label} ${cause}, so it waits for every earlier task`;
      for (const need of sinceBarrier.toReversed()) {
        if (need.index < node.index) wait(need, isBarrier(node) ? 'barrier' : 'order', why);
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

/**
 * Makes a task that changes a file wait for the task that creates it. With `writtenOrder`, a
 * dependency on a later task is a warning instead.
 */
export function createsLinks(nodes: TaskNode[], writtenOrder: boolean, files?: RepositoryFiles) {
  const [links, diagnostics] = [[] as Link[], [] as Diagnostic[]];
  const writes = nodes.flatMap((node) => node.writes.map((file) => ({ node, file })));
  for (const uses of groupBy(writes, ({ file }) => pathKey(file.path)).values()) {
    const creations = uses.filter(({ file }) => file.action === 'create' && !isGlob(file.path));
    const [first] = creations;
    if (!first) continue;
    const creationBy = new Map(creations.map((creation) => [creation.node, creation]));
    let latest: typeof first | undefined;
    let mayExist = false;
    for (const { node, file } of uses) {
      latest = creationBy.get(node) ?? latest;
      if (creationBy.has(node)) continue;
      const edge = (need: TaskNode): Link => {
        const why = `${need.label} creates ${file.path}`;
        return { from: node, need, reason: 'creates', why, span: file.span };
      };
      if (latest) {
        links.push(edge(latest.node));
        continue;
      }
      // Any verb except Modify may create the file, or implies that it exists already.
      mayExist ||= file.action !== 'modify' || !isPending(node);
      if (mayExist || files?.exists(file.path)) continue;
      if (!writtenOrder) links.push(edge(first.node));
      else if (isPending(first.node)) {
        const message = `${node.label} modifies ${file.path} before ${first.node.label} creates it, and this plan runs in written order. Move ${first.node.label} up, or create the file here.`;
        const related = [{ span: first.file.span, message: `${first.node.label} creates it` }];
        diagnostics.push(diagnostic('modify-before-create', file.span, message, { related }));
      }
    }
  }
  return { links, diagnostics };
}
