import type { Workstream } from '../../../engine/api/plans';
import { button, fill, html, keepingFocus, prose } from '../../webview/page/dom';
import { reasonOf, type Drawing, type DrawnTask, type TaskProgress } from '../drawing';
import { moveWithArrowKeys } from './arrow-keys';
import { arrange, taskLinks, type Levels, type LinksDrawn } from './layout';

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
function wavesOf(drawing: Drawing, cards: Map<string, HTMLElement>): Levels {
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

const NEEDS_SHOWN = 4;
const MARGIN = 40;
const HINTS: Record<LinksDrawn, string> = {
  all: 'Point at a task to see why it waits. Select it to go there.',
  direct: 'Indirect dependencies are not drawn. Point at a task to see all that it waits for.',
  narrow: 'The graph is too wide for lines. Point at a task to highlight its dependencies.',
  none: 'The graph is too large for lines. Point at a task to highlight its dependencies.',
};

function needsInWords({ needs }: DrawnTask) {
  if (needs.length === 0) return 'Waits for nothing.';
  const some = needs
    .slice(0, NEEDS_SHOWN)
    .map((need) => (reasonOf(need) ? `${need.id} (${need.why})` : need.id));
  const more = needs.length > NEEDS_SHOWN ? ` and ${needs.length - NEEDS_SHOWN} more` : '';
  return `Waits for ${some.join(', ')}${more}.`;
}

/** The graph as both the approval page and the graph view draw it. */
export class Figure {
  private readonly frame = html('div', { class: 'frame', role: 'group', 'aria-label': 'Graph' });
  private readonly caption = html('span', { 'aria-hidden': 'true' });
  private readonly lines: HTMLElement = button('Lines', () => this.toggleLines(), {
    'aria-pressed': 'false',
    title: 'Draw the lines, and scroll sideways',
  });
  readonly element = html(
    'figure',
    {},
    this.frame,
    html('figcaption', {}, this.caption, this.lines),
  );

  private drawing: Drawing | undefined;
  private progress = new Map<string, TaskProgress>();
  private cards = new Map<string, HTMLElement>();
  private linksDrawn: LinksDrawn = 'all';
  private drawnFor = '';

  constructor(private readonly goToTask: (id: string) => void) {
    moveWithArrowKeys(this.frame);
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.element);
  }

  show(drawing: Drawing, progress: TaskProgress[] = []) {
    this.drawing = drawing;
    this.progress = new Map(progress.map((task) => [task.id, task]));
    this.draw();
    this.paint();
  }

  private toggleLines() {
    this.lines.ariaPressed = String(this.lines.ariaPressed !== 'true');
    this.draw();
  }

  /** Lays the graph out again, but only if it or the room for it has changed. */
  private draw() {
    const { drawing, frame } = this;
    const withStates = this.progress.size > 0 || !!drawing?.tasks.some(({ done }) => done);
    const scrolls = this.lines.ariaPressed === 'true';
    const key = JSON.stringify([drawing, withStates, scrolls, this.element.clientWidth]);
    if (!drawing || frame.clientWidth === 0 || key === this.drawnFor) return;
    this.drawnFor = key;
    frame.classList.toggle('with-states', withStates);
    const critical = new Set(drawing.criticalPath);
    this.cards = new Map(drawing.tasks.map((task) => [task.id, this.card(task, critical)]));
    const { scrollLeft, scrollTop } = frame;
    keepingFocus(() => {
      this.linksDrawn = arrange(frame, this.levels(drawing), scrolls);
      frame.querySelector('button')?.setAttribute('tabindex', '0');
      this.point(undefined);
    });
    // A wide graph opens with its first task in view.
    const first = frame.querySelector('button')?.getBoundingClientRect().right ?? 0;
    frame.scrollTo(scrollLeft || first - frame.getBoundingClientRect().right + MARGIN, scrollTop);
    this.paint();
  }

  private levels(drawing: Drawing): Levels {
    if (drawing.workstreams.length > 0) return wavesOf(drawing, this.cards);
    const rows = drawing.tiers.map((tier) =>
      tier.flatMap((id) => {
        const element = this.cards.get(id);
        return element ? [{ id, element }] : [];
      }),
    );
    return { word: 'Tier', rows, links: taskLinks(drawing) };
  }

  private card(task: DrawnTask, criticalPath: Set<string>) {
    const critical = criticalPath.has(task.id);
    const card = button(
      [
        html(
          'span',
          { class: 'name' },
          html('b', {}, task.id),
          task.name !== task.id && ` ${task.name}`,
        ),
        // This list is shown when the edges are not drawn. Screen readers get `aria-description`
        // instead.
        task.needs.length > 0 &&
          html(
            'span',
            { class: 'needs', 'aria-hidden': 'true' },
            `after ${task.needs.map(({ id }) => id).join(', ')}`,
          ),
        html('span', { class: 'state' }),
      ],
      () => this.goToTask(task.id),
      {
        class: critical ? 'task critical' : 'task',
        tabindex: -1,
        'data-focus': `task ${task.id}`,
        'aria-description': `${critical ? 'On the critical path. ' : ''}${needsInWords(task)}`,
      },
    );
    for (const type of ['focus', 'mouseenter']) card.addEventListener(type, () => this.point(task));
    for (const type of ['blur', 'mouseleave']) {
      card.addEventListener(type, () => this.point(undefined));
    }
    return card;
  }

  private paint() {
    for (const { id, done } of this.drawing?.tasks ?? []) {
      const card = this.cards.get(id);
      const unstarted = done ? { state: 'skipped', label: 'done' } : { state: '', label: '' };
      const { state, label } = this.progress.get(id) ?? unstarted;
      card?.setAttribute('data-state', state);
      card?.lastElementChild?.replaceChildren(label);
    }
  }

  /** Highlights one task with its needs and dependents, and says why it waits. */
  private point(task: DrawnTask | undefined) {
    const needs = new Set(task?.needs.map(({ id }) => id));
    for (const other of this.drawing?.tasks ?? []) {
      const related =
        other.id === task?.id ||
        needs.has(other.id) ||
        other.needs.some(({ id }) => id === task?.id);
      this.cards.get(other.id)?.classList.toggle('related', related);
    }
    for (const edge of this.frame.querySelectorAll<SVGElement>('.edge')) {
      edge.classList.toggle('related', [edge.dataset.from, edge.dataset.to].includes(task?.id));
    }
    if (task) {
      const note = this.progress.get(task.id)?.note;
      const name = html('b', {}, `${task.id} ${task.name}. `);
      return fill(this.caption, name, note && `${note} `, prose(needsInWords(task)));
    }
    fill(this.caption, html('span', { class: 'key' }, 'Critical path'), HINTS[this.linksDrawn]);
  }
}
