import { groupBy, uniqueBy } from '../../base/collections';
import { chain } from '../graph/implicit-edges';
import { isPending, type Link, type TaskNode, type Vertex } from '../graph/node';
import { needsFirst } from '../graph/order';
import type { Team } from './team';
import { blockersOf } from './waves';
import type { Lane } from './workstream-node';

/**
 * Puts all of a lane's tasks after all of its blockers', before the order inside either is known.
 * A gate at each end of a lane keeps that linear.
 */
export function blockerLinks(lanes: Lane[]) {
  const ends = new Map(lanes.map((lane) => [lane, { start: {}, end: {} }]));
  const links: Link<Vertex>[] = [];
  for (const [{ members, blockers }, { start, end }] of ends) {
    const inside = { reason: 'order', why: '' } as const;
    links.push({ from: end, need: start, ...inside });
    for (const node of members) {
      links.push({ from: node, need: start, ...inside }, { from: end, need: node, ...inside });
    }
    for (const link of blockers) {
      links.push({ ...link, from: start, need: ends.get(link.need)?.end ?? end });
    }
  }
  const gates = needsFirst(lanes, blockersOf).flatMap((lane): Vertex[] =>
    Object.values(ends.get(lane) ?? {}),
  );
  return { gates, links };
}

/** Each lane's tasks in turn, the first of them after the last of each blocker. */
export function laneLinks({ lanes, laneOf }: Team, order: TaskNode[]): Link[] {
  const membersOf = groupBy(order, (node) => laneOf.get(node));
  const place = new Map(order.map((node, index) => [node, index]));
  const lastOf = new Map<Lane, TaskNode[]>();
  return needsFirst(lanes, blockersOf).flatMap((lane) => {
    const members = membersOf.get(lane) ?? [];
    const { links, last } = chain(members, `workstream ${lane.label} runs its tasks in order`);
    const waits = uniqueBy(
      lane.blockers.flatMap(({ need, why }) =>
        (lastOf.get(need) ?? []).map((n) => ({ need: n, why })),
      ),
      ({ need }) => need,
    );
    // A lane that is all done hands on its own blockers.
    lastOf.set(lane, last ? [last] : waits.map(({ need }) => need));
    const from = members.find(isPending);
    if (!from) return links;
    // Only after a cycle was broken can a blocker come later.
    const earlier = waits.filter(({ need }) => (place.get(need) ?? 0) < (place.get(from) ?? 0));
    return [...earlier.map((wait): Link => ({ from, reason: 'declared', ...wait })), ...links];
  });
}
