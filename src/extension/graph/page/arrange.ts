import { fill, html } from '../../webview/page/dom';
import { GAP, layOut } from './layout';
import { directLinks, drawLinks, type DrawnLink } from './links';

/** Tasks in their tiers, or workstreams in their waves. */
export interface Levels {
  word: 'Tier' | 'Wave';
  rows: { id: string; element: HTMLElement }[][];
  links: DrawnLink[];
}

const WIDTH = { least: 132, most: 260, ofLevelNames: 52 };
/** Past these, lines are a tangle and slow to lay out. `crossings` counts the rows that they pass. */
const MOST = { inRow: 8, rows: 60, crossings: 240 };
const CROWDED_CROSSINGS = 24;
const SMALLEST_SCALE = 0.8;

/** `direct` leaves out the links that a longer path implies. `narrow` draws none, for want of width. */
export type LinksDrawn = 'all' | 'direct' | 'narrow' | 'none';

/** Fills `frame`, which must be in the document. Lines that do not fit are drawn only if it `scrolls`. */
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

/** Returns whether the graph fits the frame's width at a size that can be read. */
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
