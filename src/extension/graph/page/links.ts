import type { Point } from '@dagrejs/dagre';
import { groupBy } from '../../../engine/base/collections';
import type { EdgeReason } from '../../../engine/plan/graph/graph';
import { ancestryOf } from '../../../engine/plan/graph/order';
import { svg } from '../../webview/page/dom';
import type { Drawing } from '../drawing';
import type { Layout, Link } from './layout';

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

/** The transitive reduction: leaves out each link that a longer path implies. `order` puts needs first. */
export function directLinks(order: string[], links: DrawnLink[]) {
  const arriving = groupBy(links, ({ to }) => to);
  const needsOf = (id: string) => arriving.get(id)?.map(({ from }) => from) ?? [];
  const ancestry = ancestryOf(order, needsOf);
  return links.filter(
    ({ from, to, critical }) =>
      critical || !needsOf(to).some((other) => other !== from && ancestry.follows(other, from)),
  );
}

/** A smooth line that leaves and arrives going straight down, and never swings past a point. */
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

/** Hidden from screen readers, which hear each task's needs on the task itself. */
export function drawLinks({ width, height, routes }: Layout<DrawnLink>) {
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
