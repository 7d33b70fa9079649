import { Graph, layout, type Point } from '@dagrejs/dagre';
import { ancestryOf, groupBy } from '../../../engine/api/basics';
import type { EdgeReason } from '../../../engine/api/plans';
import { fill, html, svg } from '../../webview/page/dom';
import type { Drawing } from '../drawing';

export interface Box {
  id: string;
  /** Its tier or wave, which is the row that it is drawn in. */
  level: number;
  width: number;
  height: number;
}

export interface Link {
  from: string;
  to: string;
  label: string;
}

export interface Layout<L extends Link> {
  width: number;
  height: number;
  /** The top left corner of each box. */
  corners: Map<string, Point>;
  routes: { link: L; points: Point[]; label: Point }[];
}

const GAP = 14;
const LABEL = { height: 14, characterWidth: 6 };

/**
 * Whether the layout should be mirrored so that tasks read from left to right in plan order. Dagre
 * has no preference between a layout and its mirror image.
 */
function readsBackwards(inWrittenOrder: { level: number; place: Point }[]) {
  const votes = inWrittenOrder.flatMap((box, index) =>
    inWrittenOrder
      .slice(index + 1)
      .filter(({ level }) => level === box.level)
      .map(({ place }) => Math.sign(box.place.x - place.x) / (box.level + 1)),
  );
  return votes.reduce((sum, vote) => sum + vote, 0) > 0;
}

/** Lays boxes out from top to bottom, one row for each level. */
function layOut<L extends Link>(boxes: Box[], links: L[]): Layout<L> {
  // Dagre keeps nodes in plain objects, where an id such as `constructor` would not be safe.
  const nodes = new Map(boxes.map((box, index) => [box.id, { ...box, key: `n${index}` }]));
  const rowHeights: number[] = [];
  for (const { level, height } of boxes) {
    rowHeights[level] = Math.max(rowHeights[level] ?? 0, height);
  }
  const isChain = rowHeights.length === boxes.length;
  const graph = new Graph().setGraph({ nodesep: GAP, edgesep: 8, ranksep: isChain ? 22 : 40 });
  const placed = [...nodes.values()].map(({ id, key, width, level }) => {
    const place = { width, height: rowHeights[level] ?? 0, x: 0, y: 0 };
    graph.setNode(key, place);
    return { id, level, place };
  });
  const routed = links.flatMap((link) => {
    const [from, to] = [nodes.get(link.from), nodes.get(link.to)];
    if (!from || !to) return [];
    const route = {
      // This minimum length makes dagre put every box in the row of its level.
      minlen: Math.max(1, to.level - from.level),
      width: link.label.length * LABEL.characterWidth,
      height: LABEL.height,
      labelpos: 'c',
      points: [] as Point[],
      x: 0,
      y: 0,
    };
    graph.setEdge(from.key, to.key, route);
    return [{ link, route, from, to }];
  });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  if (readsBackwards(placed)) {
    const points = routed.flatMap(({ route }) => [route, ...route.points]);
    for (const point of [...points, ...placed.map(({ place }) => place)]) point.x = width - point.x;
  }

  const corners = new Map(
    placed.map(({ id, place }) => [
      id,
      { x: place.x - place.width / 2, y: place.y - place.height / 2 },
    ]),
  );
  // Lines leave by the bottom and arrive at the top, leaning towards where they go.
  const port = ({ id, width }: Box, towards: Point | undefined, down: number): Point => {
    const { x, y } = corners.get(id) ?? { x: 0, y: 0 };
    const middle = x + width / 2;
    const lean = Math.tanh(((towards?.x ?? middle) - middle) / (width * 1.5));
    return { x: middle + lean * width * 0.4, y: y + down };
  };
  const routes = routed.map(({ link, route, from, to }) => {
    const bends = route.points.slice(1, -1);
    const points = [port(from, bends[0], from.height), ...bends, port(to, bends.at(-1), 0)];
    return { link, points, label: { x: route.x, y: route.y } };
  });
  return { width, height, corners, routes };
}

export interface DrawnLink extends Link {
  reason: EdgeReason;
  why: string;
  critical: boolean;
}

/** A declared edge is the usual one, so it is a plain line. */
const LABELS: Record<EdgeReason, string> = {
  declared: '',
  creates: 'creates its file',
  overlap: 'same file',
  barrier: 'files unknown',
  order: 'in turn',
};

export function taskLinks({ tasks, criticalPath }: Drawing): DrawnLink[] {
  const before = new Map(criticalPath.map((id, index) => [id, criticalPath[index - 1]]));
  return tasks.flatMap(({ id, needs }) =>
    needs.map((need) => ({
      from: need.id,
      to: id,
      reason: need.reason,
      label: LABELS[need.reason],
      why: need.why,
      critical: before.get(id) === need.id,
    })),
  );
}

/**
 * Computes the transitive reduction, which leaves out each link that a longer path implies. Links
 * on the critical path are kept. `order` must be a topological order.
 */
function directLinks(order: string[], links: DrawnLink[]) {
  const arriving = groupBy(links, ({ to }) => to);
  const needsOf = (id: string) => arriving.get(id)?.map(({ from }) => from) ?? [];
  const ancestry = ancestryOf(order, needsOf);
  return links.filter(
    ({ from, to, critical }) =>
      critical || !needsOf(to).some((other) => other !== from && ancestry.follows(other, from)),
  );
}

/** Returns a smooth SVG path that is vertical at both ends, and never overshoots a point. */
function curve(points: Point[]) {
  const handles = points.map((point, index) => {
    const [before = point, after = point] = [points[index - 1], points[index + 1]];
    const [entering, leaving] = [point.x - before.x, after.x - point.x];
    const shorter = Math.min(Math.abs(entering), Math.abs(leaving));
    if (entering * leaving <= 0) return { ...point, dx: 0, dy: 0.7 };
    return { ...point, dx: (Math.sign(leaving) * shorter) / 2, dy: 0.2 };
  });
  const pieces = handles.map(({ x, y, dx, dy }, index) => {
    const last = handles[index - 1];
    if (!last) return `M${x},${y}`;
    const drop = y - last.y;
    return `C${last.x + last.dx},${last.y + drop * last.dy} ${x - dx},${y - drop * dy} ${x},${y}`;
  });
  return pieces.join('');
}

const ARROW = 6;

/** Draws the edges. Screen readers skip them, since each task describes its own dependencies. */
function drawLinks({ width, height, routes }: Layout<DrawnLink>) {
  const lines = routes.map(({ link, points, label }) => {
    const tip = points.at(-1) ?? label;
    return svg(
      'g',
      {
        class: `edge ${link.reason}${link.critical ? ' critical' : ''}`,
        'data-from': link.from,
        'data-to': link.to,
      },
      svg('title', {}, `${link.to} waits for ${link.from}: ${link.why}`),
      svg('path', { d: curve([...points.slice(0, -1), { x: tip.x, y: tip.y - ARROW }]) }),
      svg('path', { class: 'arrow', d: `M${tip.x},${tip.y}l-4,-${ARROW}h8z` }),
      link.label && svg('text', { x: label.x, y: label.y }, link.label),
    );
  });
  return svg('svg', { width, height, 'aria-hidden': 'true' }, lines);
}

/** Tasks in their tiers, or workstreams in their waves. */
export interface Levels {
  word: 'Tier' | 'Wave';
  rows: { id: string; element: HTMLElement }[][];
  links: DrawnLink[];
}

const WIDTH = { least: 132, most: 260, ofLevelNames: 52 };
/**
 * Above these limits, edges are unreadable and slow to lay out. `crossings` is the total number of
 * rows that the edges span.
 */
const MOST = { inRow: 8, rows: 60, crossings: 240 };
const CROWDED_CROSSINGS = 24;
const SMALLEST_SCALE = 0.8;

/**
 * Which links are drawn. `direct` leaves out those that a longer path implies. No links are drawn
 * for `narrow`, where the frame is too narrow, or for `none`, where the graph is too large.
 */
export type LinksDrawn = 'all' | 'direct' | 'narrow' | 'none';

/**
 * Draws the graph in `frame`, which must be attached to the document. If the graph is too wide, its
 * links are drawn only when `scrolls` is set.
 */
export function arrange(frame: HTMLElement, levels: Levels, scrolls: boolean): LinksDrawn {
  const { rows } = levels;
  frame.classList.remove('too-wide');
  const levelOf = new Map(rows.flatMap((row, level) => row.map(({ id }) => [id, level])));
  const crossings = (links: DrawnLink[]) =>
    links.reduce((sum, { from, to }) => sum + (levelOf.get(to) ?? 0) - (levelOf.get(from) ?? 0), 0);
  const widest = Math.max(...rows.map((row) => row.length));
  if (widest <= MOST.inRow && rows.length <= MOST.rows) {
    const crowded = crossings(levels.links) > CROWDED_CROSSINGS;
    const links = crowded ? directLinks([...levelOf.keys()], levels.links) : levels.links;
    if (crossings(links) <= MOST.crossings) {
      const fits = withLinks(frame, { ...levels, links }, widest);
      frame.classList.toggle('too-wide', !fits);
      if (!fits && !scrolls) {
        inBands(frame, levels);
        return 'narrow';
      }
      return links.length < levels.links.length ? 'direct' : 'all';
    }
  }
  inBands(frame, levels);
  return 'none';
}

const group = (name: string, row: Levels['rows'][number]) =>
  html(
    'div',
    { class: 'level', role: 'group', 'aria-label': name },
    html('span', { class: 'level-name', 'aria-hidden': 'true' }, name),
    row.map(({ element }) => element),
  );

function inBands(frame: HTMLElement, { word, rows }: Levels) {
  for (const { element } of rows.flat()) element.style.cssText = '';
  const bands = rows.map((row, level) => group(`${word} ${level + 1}`, row));
  fill(frame, html('div', { class: 'bands' }, bands));
}

/** Draws the graph with its links, and returns whether it fits the frame at a readable size. */
function withLinks(frame: HTMLElement, { word, rows, links }: Levels, widest: number) {
  const room = frame.clientWidth - WIDTH.ofLevelNames - GAP;
  const groups = rows.map((row, level) => group(`${word} ${level + 1}`, row));
  const canvas = html('div', { class: 'canvas' }, groups);
  const items = rows.flatMap((row, level) => row.map((item) => ({ ...item, level })));
  fill(frame, canvas);

  function layOutAt(wanted: number) {
    const width = Math.floor(Math.min(WIDTH.most, Math.max(WIDTH.least, wanted)));
    for (const { element } of items) element.style.width = `${width}px`;
    const boxes = items.map(({ element, ...item }) => ({
      ...item,
      width,
      height: element.offsetHeight,
    }));
    return { ...layOut(boxes, links), boxWidth: width };
  }
  let layout = layOutAt(room / widest - GAP);
  // Long edges and staggered rows can take more room than the widest row.
  if (layout.width > room && layout.boxWidth > WIDTH.least) {
    layout = layOutAt(((layout.boxWidth + GAP) * room) / layout.width - GAP);
  }
  for (const { id, level, element } of items) {
    const { x = 0, y = 0 } = layout.corners.get(id) ?? {};
    element.style.left = `${x}px`;
    groups[level]?.style.setProperty('top', `${y}px`);
  }
  canvas.prepend(drawLinks(layout));
  canvas.style.width = `${layout.width}px`;
  canvas.style.height = `${layout.height}px`;
  const fit = Math.min(1, room / layout.width);
  canvas.style.setProperty('--scale', String(Math.max(SMALLEST_SCALE, fit)));
  return fit >= SMALLEST_SCALE;
}
