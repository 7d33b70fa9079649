import type { Point } from '@dagrejs/dagre';
import type { EdgeReason } from '../../../engine/plan/graph';
import { svg } from '../../webview/page/dom';
import type { Drawing } from '../drawing';
import type { Layout, Link } from './layout';

export interface DrawnLink extends Link {
  label: EdgeReason;
  why: string;
  critical: boolean;
}

export function taskLinks({ tasks, criticalPath }: Drawing): DrawnLink[] {
  const before = new Map(criticalPath.map((id, index) => [id, criticalPath[index - 1]]));
  return tasks.flatMap(({ id, needs }) =>
    needs.map((need) => ({
      from: need.id,
      to: id,
      label: need.reason,
      why: need.why,
      critical: before.get(id) === need.id,
    })),
  );
}

/** A smooth line that passes each point going straight down. */
const curve = (points: Point[]) =>
  points
    .map(({ x, y }, index) => {
      const last = points[index - 1];
      if (!last) return `M${x},${y}`;
      const middle = (last.y + y) / 2;
      return `C${last.x},${middle} ${x},${middle} ${x},${y}`;
    })
    .join('');

const ARROW = 6;

/** Hidden from screen readers, which hear each task's needs on the task itself. */
export function drawLinks({ width, height, routes }: Layout<DrawnLink>) {
  const lines = routes.map(({ link, points, label }) => {
    const tip = points.at(-1) ?? label;
    return svg(
      'g',
      {
        class: `edge ${link.label}${link.critical ? ' critical' : ''}`,
        'data-from': link.from,
        'data-to': link.to,
      },
      svg('title', {}, `${link.to} waits for ${link.from}: ${link.why}`),
      svg('path', { d: curve([...points.slice(0, -1), { x: tip.x, y: tip.y - ARROW }]) }),
      svg('path', { class: 'arrow', d: `M${tip.x},${tip.y}l-4,-${ARROW}h8z` }),
      svg('text', { x: label.x, y: label.y }, link.label),
    );
  });
  return svg('svg', { width, height, 'aria-hidden': 'true' }, lines);
}
