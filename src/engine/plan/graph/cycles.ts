import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { needsIn, type Link, type Vertex } from './graph';
import { componentsOf } from './order';

const MOST_SHOWN = 20;

/** Reports one cycle of each strongly connected component, and returns links with no cycle. */
export function breakCycles<T extends Vertex>(vertices: T[], links: Link<T>[]) {
  const place = new Map(vertices.map((vertex, index) => [vertex, index]));
  const pointsDown = ({ from, need }: Link<T>) => (place.get(need) ?? 0) >= (place.get(from) ?? 0);
  if (!links.some(pointsDown)) return { links, diagnostics: [] };
  const components = componentsOf(vertices, needsIn(links));
  const isOnCycle = ({ from, need }: Link<T>) => components.get(from) === components.get(need);
  const cyclic = groupBy(links.filter(isOnCycle), ({ from }) => components.get(from));
  const diagnostics = [...cyclic.values()].flatMap((inside) => {
    const suspects = inside.filter(pointsDown);
    const start = suspects.find(({ remove }) => remove) ?? suspects[0];
    const found = start ? report(shortestCycle(start, inside)) : [];
    return found.map((each): Diagnostic => ({ ...each, cycleSize: inside.length }));
  });
  return { links: links.filter((link) => !(isOnCycle(link) && pointsDown(link))), diagnostics };
}

function shortestCycle<T>(start: Link<T>, links: Link<T>[]): Link<T>[] {
  const linksFrom = groupBy(links, ({ from }) => from);
  const reachedBy = new Map([[start.need, start]]);
  for (const vertex of reachedBy.keys()) {
    for (const link of linksFrom.get(vertex) ?? []) {
      if (!reachedBy.has(link.need)) reachedBy.set(link.need, link);
    }
  }
  const back: Link<T>[] = [];
  for (let link = reachedBy.get(start.from); link && link !== start;) {
    back.push(link);
    link = reachedBy.get(link.from);
  }
  return [start, ...back.reverse()];
}

function report<T extends Vertex>(cycle: Link<T>[]): Diagnostic[] {
  // Start at a link that the user wrote, since that is the one that can be changed.
  const written = cycle.findIndex(({ remove }) => remove);
  const links = written > 0 ? [...cycle.slice(written), ...cycle.slice(0, written)] : cycle;
  const labels = links.flatMap(({ from }) => from.label ?? []);
  const hidden = labels.length - MOST_SHOWN;
  const shown = hidden > 1 ? [...labels.slice(0, MOST_SHOWN), `${hidden} more`] : labels;
  const [first, ...others] = links.flatMap(({ span, ...link }) => (span ? { ...link, span } : []));
  if (!first) return [];
  const path = [...shown, labels[0]].join(' → ');
  const message =
    labels.length === 1
      ? `Dependency cycle: ${path}. Nothing can wait for itself: remove this dependency.`
      : `Dependency cycle: ${path}. Each waits for the next, so none can start. Remove one of these dependencies.`;
  const describe = ({ from, need, why }: Link<T>) =>
    from.label && need.label ? `${from.label} waits for ${need.label}: ${why}` : why;
  const removal = ({ from, need, why, remove }: Link<T>) => {
    const what = from.label && need.label ? `${from.label}'s dependency on ${need.label}` : why;
    return remove ? { title: `Remove ${what}`, edits: remove() } : [];
  };
  return [
    diagnostic('cycle', first.span, message, {
      related: others
        .slice(0, MOST_SHOWN)
        .map((link) => ({ span: link.span, message: describe(link) })),
      fixes: () => [first, ...others.slice(0, 3)].flatMap(removal),
    }),
  ];
}
