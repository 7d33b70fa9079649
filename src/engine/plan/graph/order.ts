import { entryOf } from '../../base/collections';

/** Returns a node's dependencies. The algorithms here avoid recursion, since chains can be long. */
type NeedsOf<T> = (node: T) => Iterable<T>;

/**
 * A stable topological sort: keeps the given order, except that a node follows its dependencies.
 * Nodes on or after a cycle are omitted.
 */
export function needsFirst<T>(nodes: readonly T[], needsOf: NeedsOf<T>): T[] {
  const slots = nodes.map((node, index) => ({ node, index, waiting: 0, next: [] as number[] }));
  const slotOf = new Map(slots.map((slot) => [slot.node, slot]));
  for (const slot of slots) {
    for (const need of needsOf(slot.node)) {
      if (slotOf.get(need)?.next.push(slot.index)) slot.waiting++;
    }
  }
  const ready = Uint8Array.from(slots, ({ waiting }) => Number(waiting === 0));
  const placed: T[] = [];
  for (let from = 0, slot; (slot = slots[ready.indexOf(1, from)]);) {
    ready[slot.index] = 0;
    placed.push(slot.node);
    from = slot.index;
    for (const index of slot.next) {
      const dependent = slots[index];
      if (!dependent || --dependent.waiting > 0) continue;
      ready[index] = 1;
      from = Math.min(from, index);
    }
  }
  return placed;
}

/** Returns each node's level: the length of the longest chain of dependencies before it. */
export function levelsOf<T>(nodes: readonly T[], needsOf: NeedsOf<T>): Map<T, number> {
  const levels = new Map<T, number>();
  for (const node of needsFirst(nodes, needsOf)) {
    let level = 0;
    for (const need of needsOf(node)) level = Math.max(level, (levels.get(need) ?? -1) + 1);
    levels.set(node, level);
  }
  return levels;
}

/** Strongly connected components (Kosaraju): nodes on a common cycle map to the same node. */
export function componentsOf<T>(nodes: readonly T[], needsOf: NeedsOf<T>): Map<T, T> {
  const [seen, finished, dependents] = [new Set<T>(), [] as T[], new Map<T, T[]>()];
  const enter = (node: T) => (seen.add(node), { node, rest: needsOf(node)[Symbol.iterator]() });
  for (const start of nodes) {
    const stack = seen.has(start) ? [] : [enter(start)];
    for (let top; (top = stack.at(-1));) {
      const need = top.rest.next();
      if (need.done) {
        finished.push(top.node);
        stack.pop();
      } else {
        entryOf(dependents, need.value, (): T[] => []).push(top.node);
        if (!seen.has(need.value)) stack.push(enter(need.value));
      }
    }
  }
  const components = new Map<T, T>();
  for (const start of finished.reverse()) {
    const queue = [start];
    for (const node of queue) {
      if (components.has(node)) continue;
      components.set(node, start);
      for (const dependent of dependents.get(node) ?? []) queue.push(dependent);
    }
  }
  return components;
}

/**
 * The transitive dependencies of each node, as bit sets. Add all of a node's edges before those of
 * its dependents.
 */
export class Ancestry<T> {
  private readonly rows: Map<T, { index: number; bits: Int32Array }>;

  constructor(order: readonly T[]) {
    const words = (order.length >> 5) + 1;
    const all = new Int32Array(order.length * words);
    const bitsAt = (index: number) => all.subarray(index * words, index * words + (index >> 5) + 1);
    this.rows = new Map(order.map((node, index) => [node, { index, bits: bitsAt(index) }]));
  }

  follows(node: T, earlier: T): boolean {
    const index = this.rows.get(earlier)?.index ?? -1;
    return ((this.rows.get(node)?.bits[index >> 5] ?? 0) & (1 << index)) !== 0;
  }

  add(node: T, need: T): void {
    const [bits, from] = [this.rows.get(node)?.bits, this.rows.get(need)];
    if (!bits || !from || this.follows(node, need)) return;
    for (let word = 0; word < from.bits.length; word++) {
      bits[word] = (bits[word] ?? 0) | (from.bits[word] ?? 0);
    }
    bits[from.index >> 5] = (bits[from.index >> 5] ?? 0) | (1 << from.index);
  }

  /** The length of the longest prefix of the order in which `node` waits for every node. */
  prefixBefore(node: T): number {
    const bits = this.rows.get(node)?.bits ?? Int32Array.of(0);
    const word = bits.findIndex((value) => value !== -1);
    const missing = ~(bits[word] ?? 0);
    return word * 32 + 31 - Math.clz32(missing & -missing);
  }
}

/** Builds the `Ancestry` of a complete graph. `order` must be topologically sorted. */
export function ancestryOf<T>(order: readonly T[], needsOf: NeedsOf<T>): Ancestry<T> {
  const ancestry = new Ancestry(order);
  for (const node of order) for (const need of needsOf(node)) ancestry.add(node, need);
  return ancestry;
}
