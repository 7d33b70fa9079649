import { Graph, layout, type Point } from '@dagrejs/dagre';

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

export const GAP = 14;
const LABEL = { height: 14, characterWidth: 6 };

/** A layout and its mirror image are alike to dagre, but people read from the left. */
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
export function layOut<L extends Link>(boxes: Box[], links: L[]): Layout<L> {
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
      // The shortest layout then has every box in the row of its level.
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
