import { fill, html } from '../../webview/page/dom';
import { GAP, layOut } from './layout';
import { drawLinks, type DrawnLink } from './links';

/** Tasks in their tiers, or workstreams in their waves. */
export interface Levels {
  word: 'Tier' | 'Wave';
  rows: { id: string; element: HTMLElement }[][];
  links: DrawnLink[];
}

const WIDTH = { least: 132, most: 230, ofLevelNames: 52 };
/** Past these, lines are a tangle and slow to lay out. `crossings` counts the rows that they pass. */
const MOST = { inRow: 8, rows: 60, crossings: 240 };
const SMALLEST_SCALE = 0.8;

/** Fills `frame`, which must be in the document. Returns whether the links could be drawn. */
export function arrange(frame: HTMLElement, levels: Levels): boolean {
  const { rows, links } = levels;
  const levelOf = new Map(rows.flatMap((row, level) => row.map(({ id }) => [id, level])));
  const crossings = links.reduce(
    (sum, { from, to }) => sum + (levelOf.get(to) ?? 0) - (levelOf.get(from) ?? 0),
    0,
  );
  const widest = Math.max(...rows.map((row) => row.length));
  const drawable = widest <= MOST.inRow && rows.length <= MOST.rows && crossings <= MOST.crossings;
  if (drawable) withLinks(frame, levels, widest);
  else inBands(frame, levels);
  return drawable;
}

const group = (name: string, row: Levels['rows'][number]) =>
  html(
    'div',
    { class: 'level', role: 'group', 'aria-label': name },
    html('span', { class: 'level-name', 'aria-hidden': 'true' }, name),
    row.map(({ element }) => element),
  );

function inBands(frame: HTMLElement, { word, rows }: Levels) {
  const bands = rows.map((row, level) => group(`${word} ${level + 1}`, row));
  fill(frame, html('div', { class: 'bands' }, bands));
}

function withLinks(frame: HTMLElement, { word, rows, links }: Levels, widest: number) {
  const room = frame.clientWidth - WIDTH.ofLevelNames - GAP;
  const width = Math.floor(Math.min(WIDTH.most, Math.max(WIDTH.least, room / widest - GAP)));
  const groups = rows.map((row, level) => group(`${word} ${level + 1}`, row));
  const canvas = html('div', { class: 'canvas' }, groups);
  const items = rows.flatMap((row, level) => row.map((item) => ({ ...item, level })));
  for (const { element } of items) element.style.width = `${width}px`;
  fill(frame, canvas);

  const layout = layOut(
    items.map(({ id, level, element }) => ({ id, level, width, height: element.offsetHeight })),
    links,
  );
  for (const { id, level, element } of items) {
    const { x = 0, y = 0 } = layout.corners.get(id) ?? {};
    element.style.left = `${x}px`;
    groups[level]?.style.setProperty('top', `${y}px`);
  }
  canvas.prepend(drawLinks(layout));
  canvas.style.width = `${layout.width}px`;
  canvas.style.height = `${layout.height}px`;
  canvas.style.zoom = String(Math.max(SMALLEST_SCALE, Math.min(1, room / layout.width)));
}
