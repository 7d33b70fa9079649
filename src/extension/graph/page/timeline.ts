import { button, fill, html, keepingFocus, section } from '../../webview/page/dom';
import type { Drawing, DrawnTask, RunProgress } from '../drawing';
import { moveWithArrowKeys } from './arrow-keys';

const KINDS = { agent: 'Agent', review: 'Review', verify: 'Verify', wait: 'Waiting' };

type Kind = keyof typeof KINDS;

const keyOf = (kind: Kind) =>
  html('span', {}, html('span', { class: 'swatch', 'data-kind': kind }), KINDS[kind]);

/** When each task of a run worked, on one time axis and in the order that they started. */
export class Timeline {
  private readonly list = html('div');
  private readonly legend = html('div', { class: 'row legend muted' });
  private readonly end = html('span');
  readonly element = section(
    'Timeline',
    this.legend,
    this.list,
    html('div', { class: 'axis muted' }, html('span', {}, 'Start'), this.end),
  );

  private rows = new Map<string, ReturnType<Timeline['row']>>();
  private drawnFor = '';

  constructor(private readonly goToTask: (id: string) => void) {
    this.element.hidden = true;
    moveWithArrowKeys(this.list);
  }

  /** Rows are kept and their bars moved, so that a click or the focus is not lost each second. */
  show({ tasks }: Drawing, run: RunProgress | null) {
    const starts = new Map(run?.tasks.flatMap(({ id, time }) => (time ? [[id, time.from]] : [])));
    const started = tasks
      .filter(({ id }) => starts.has(id))
      .sort((a, b) => (starts.get(a.id) ?? 0) - (starts.get(b.id) ?? 0));
    this.element.hidden = started.length === 0;
    if (!run) return;
    const key = JSON.stringify(started);
    if (key !== this.drawnFor) {
      this.drawnFor = key;
      this.rows = new Map(started.map((task, index) => [task.id, this.row(task, index === 0)]));
      const elements = [...this.rows.values()].map(({ element }) => element);
      keepingFocus(() => fill(this.list, elements));
    }
    const kinds = new Set(run.tasks.flatMap(({ spans }) => spans.map(({ kind }) => kind)));
    const keys = (Object.keys(KINDS) as Kind[]).filter((kind) => kinds.has(kind)).map(keyOf);
    fill(this.legend, keys.length > 1 && keys);
    const share = (ms: number) => `${(100 * ms) / Math.max(1, run.elapsedMs)}%`;
    this.end.textContent = run.elapsed;
    for (const { id, state, label, time, spans } of run.tasks) {
      const row = this.rows.get(id);
      if (!row || !time) continue;
      row.element.dataset.state = state;
      const told = spans.map((span) => `${KINDS[span.kind]} ${span.label}`);
      row.element.ariaDescription = [label, ...told].join(', ');
      row.duration.textContent = time.label;
      const bars = row.track.getElementsByTagName('span');
      while (bars.length > spans.length) row.track.lastChild?.remove();
      spans.forEach(({ kind, from, to }, index) => {
        const bar = bars[index] ?? row.track.appendChild(html('span', { class: 'bar' }));
        bar.dataset.kind = kind;
        bar.title = told[index] ?? '';
        bar.style.left = share(from);
        bar.style.width = share(to - from);
      });
    }
  }

  private row({ id, name }: DrawnTask, first: boolean) {
    const track = html('span', { class: 'track' });
    const duration = html('span', { class: 'duration muted' });
    const element = button(
      [
        html('span', { class: 'who' }, html('b', {}, id), name !== id && ` ${name}`),
        track,
        duration,
      ],
      () => this.goToTask(id),
      { class: 'timing', title: name, tabindex: first ? 0 : -1, 'data-focus': `timing ${id}` },
    );
    return { element, track, duration };
  }
}
