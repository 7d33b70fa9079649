import type { Workstream } from '../../../engine/plan/graph/graph';
import { html } from '../../webview/page/dom';
import type { Drawing } from '../drawing';
import type { Levels } from './arrange';
import { taskLinks } from './links';

const SCOPE_SHOWN = 4;

function lane({ id, subagentType, isolation, scope }: Workstream, cards: HTMLElement[]) {
  const more = scope.length - SCOPE_SHOWN;
  return html(
    'div',
    { class: 'lane', role: 'group', 'aria-label': `Workstream ${id}` },
    html('strong', {}, id),
    html('div', { class: 'muted' }, [isolation, subagentType].filter(Boolean).join(' · ')),
    html(
      'div',
      { class: 'scope', title: scope.join('\n') },
      scope.slice(0, SCOPE_SHOWN).map((path) => html('code', {}, path)),
      more > 0 && `and ${more} more`,
      scope.length === 0 && 'Scope unknown',
    ),
    cards,
  );
}

/** A lane for each workstream, holding its tasks in the order that they run. */
export function wavesOf(drawing: Drawing, cards: Map<string, HTMLElement>): Levels {
  const order = new Map(drawing.tiers.flat().map((id, index) => [id, index]));
  const rows: Levels['rows'] = [];
  const laneOf = new Map<string, Workstream>();
  for (const workstream of drawing.workstreams) {
    const own = workstream.tasks.length > 0 ? workstream.tasks : [workstream.id];
    const inOrder = own.toSorted((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0));
    const element = lane(
      workstream,
      inOrder.flatMap((id) => cards.get(id) ?? []),
    );
    (rows[workstream.wave] ??= []).push({ id: workstream.id, element });
    for (const id of own) laneOf.set(id, workstream);
  }
  // One line stands for all the edges between two lanes: the critical one, where there is one.
  const between = new Map<string, Levels['links'][number]>();
  for (const link of taskLinks(drawing)) {
    const [from, to] = [laneOf.get(link.from), laneOf.get(link.to)];
    if (!from || !to || from.wave >= to.wave) continue;
    const key = JSON.stringify([from.id, to.id]);
    if (link.critical || !between.has(key)) between.set(key, { ...link, from: from.id, to: to.id });
  }
  return { word: 'Wave', rows, links: [...between.values()] };
}
