/** The axis that a key moves along, and which way. */
const DIRECTIONS: Record<string, ['x' | 'y', 1 | -1]> = {
  ArrowLeft: ['x', -1],
  ArrowRight: ['x', 1],
  ArrowUp: ['y', -1],
  ArrowDown: ['y', 1],
};

function centre(element: Element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2, height };
}

/** Up and down go to the nearest item of the next row; left and right run on from row to row. */
function neighbour(items: HTMLElement[], from: HTMLElement, [axis, sign]: ['x' | 'y', 1 | -1]) {
  const placed = items.map((item) => ({ item, ...centre(item) }));
  const here = centre(from);
  const apart = (a: { y: number }, b: { y: number }) => Math.abs(a.y - b.y) > here.height / 2;
  if (axis === 'x') {
    const inOrder = placed.toSorted((a, b) => (apart(a, b) ? a.y - b.y : a.x - b.x));
    return inOrder[inOrder.findIndex(({ item }) => item === from) + sign]?.item;
  }
  const sideways = ({ x }: { x: number }) => Math.abs(x - here.x);
  return placed
    .filter((other) => apart(other, here) && (other.y - here.y) * sign > 0)
    .sort((a, b) => (apart(a, b) ? (a.y - b.y) * sign : sideways(a) - sideways(b)))[0]?.item;
}

/** Makes the buttons in `area` one tab stop, with arrows, Home and End to move among them. */
export function moveWithArrowKeys(area: HTMLElement) {
  const buttons = () => [...area.querySelectorAll('button')];
  area.addEventListener('focusin', ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    for (const each of buttons()) each.tabIndex = each === target ? 0 : -1;
  });
  area.addEventListener('keydown', (event) => {
    const { key, target } = event;
    const direction = DIRECTIONS[key];
    if (!(target instanceof HTMLElement) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (direction) neighbour(buttons(), target, direction)?.focus();
    else if (key === 'Home') buttons()[0]?.focus();
    else if (key === 'End') buttons().at(-1)?.focus();
    else return;
    event.preventDefault();
  });
}
