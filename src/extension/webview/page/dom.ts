export type Child = Node | string | null | undefined | false | Child[];
type Attributes = Record<string, string | number | undefined>;

function nodesOf(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [child] : [];
}

/** Strings become text nodes. No page parses markup, so a user's text stays text. */
export const fill = (parent: Element, ...children: Child[]) =>
  parent.replaceChildren(...nodesOf(children));

function build<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

export const html = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) => build(document.createElement(tag), attributes, children);

export const svg = (tag: string, attributes: Attributes = {}, ...children: Child[]) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export function button(
  label: Child,
  onClick: (event: MouseEvent) => void,
  attributes: Attributes = {},
) {
  const element = html('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', onClick);
  return element;
}

/** Renders the parts of a message that are in backticks as code. */
export const prose = (text: string): Child =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html('code', {}, part) : part));

export const section = (title: string, ...children: Child[]) =>
  html('section', { 'aria-label': title }, html('h2', {}, title), children);

/** Builds a list that shows its first items, and puts the rest in a collapsed section. */
export function list(items: Child[], { shown = 6, kind = 'plain' } = {}): Child {
  const listOf = (some: Child[]) =>
    some.length > 0 &&
    html(
      'ul',
      { class: kind },
      some.map((item) => html('li', {}, item)),
    );
  if (items.length <= shown + 1) return listOf(items);
  const rest = items.slice(shown);
  return [
    listOf(items.slice(0, shown)),
    html('details', {}, html('summary', {}, `${rest.length} more`), listOf(rest)),
  ];
}

/**
 * Builds a group of toggle buttons with one selected. An option with a `whyNot` is dimmed, but
 * stays clickable so that it can explain why it is unavailable.
 */
export function switcher(
  name: string,
  options: { label: string; on: boolean; whyNot?: string; choose: () => void }[],
) {
  const buttons = options.map(({ label, on, whyNot, choose }) =>
    button(label, () => on || choose(), {
      'aria-pressed': String(on),
      'data-focus': label,
      class: whyNot && 'unavailable',
      'aria-disabled': whyNot && 'true',
      title: whyNot,
    }),
  );
  return html('div', { class: 'switcher', role: 'group', 'aria-label': name }, buttons);
}

/** Redraws, and gives the focus back to the element with the same `data-focus`. */
export function keepingFocus(redraw: () => void) {
  const key = document.hasFocus() && document.activeElement?.getAttribute('data-focus');
  redraw();
  if (!key) return;
  const again = document.querySelector<HTMLElement>(`[data-focus="${CSS.escape(key)}"]`);
  again?.focus({ preventScroll: true });
}
