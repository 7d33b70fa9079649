import { groupBy, uniqueBy } from '../../base/collections';
import { chain } from '../graph/implicit-edges';
import { isPending, type Link, type TaskNode, type Vertex } from '../graph/node';
import { needsFirst } from '../graph/order';
import type { Team } from './team';
import { blockersOf } from './waves';
import type { WorkstreamNode } from './workstream-node';

/**
 * Puts all of a workstream's tasks after all of its blockers', before the order inside either is known.
 * A gate at each end of a workstream keeps that linear.
 */
export function blockerLinks(streams: WorkstreamNode[]) {
  const ends = new Map(streams.map((stream) => [stream, { start: {}, end: {} }]));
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
  const gates = needsFirst(streams, blockersOf).flatMap((stream): Vertex[] =>
    Object.values(ends.get(stream) ?? {}),
  );
  return { gates, links };
}

/** Each workstream's tasks in turn, the first of them after the last of each blocker. */
export function workstreamLinks({ streams, streamOf }: Team, order: TaskNode[]): Link[] {
  const membersOf = groupBy(order, (node) => streamOf.get(node));
  const place = new Map(order.map((node, index) => [node, index]));
  const lastOf = new Map<WorkstreamNode, TaskNode[]>();
  return needsFirst(streams, blockersOf).flatMap((stream) => {
    const members = membersOf.get(stream) ?? [];
    const { links, last } = chain(members, `workstream ${stream.label} runs its tasks in order`);
    const waits = uniqueBy(
      stream.blockers.flatMap(({ need, why }) =>
        (lastOf.get(need) ?? []).map((n) => ({ need: n, why })),
      ),
      ({ need }) => need,
    );
    // Those that wait for a finished workstream wait for its blockers instead.
    lastOf.set(stream, last ? [last] : waits.map(({ need }) => need));
    const from = members.find(isPending);
    if (!from) return links;
    // Only after a cycle was broken can a blocker come later.
    const earlier = waits.filter(({ need }) => (place.get(need) ?? 0) < (place.get(from) ?? 0));
    return [...earlier.map((wait): Link => ({ from, reason: 'declared', ...wait })), ...links];
  });
}
