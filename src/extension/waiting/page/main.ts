import '../../webview/page/base.css';
import { button, fill, html, keepingFocus, list } from '../../webview/page/dom';
import { connect } from '../../webview/page/host';
import { keyOf, type Card, type WaitingModel, type WaitingRequest } from '../messages';
import { agentText, planText } from './markdown';
import './waiting.css';

const SEND_KEY = navigator.userAgent.includes('Mac') ? '⌘Enter' : 'Ctrl+Enter';

const send = connect<WaitingModel, WaitingRequest>(render);
/** An unchanged card keeps its element, so that a new card does not disturb the user's typing. */
let drawn = new Map<string, HTMLElement>();
let focused: number | undefined;

function replyForm(card: Card, label: string, draft: string) {
  const { run, task, sending } = card;
  const box = html('textarea', {
    rows: 2,
    placeholder: `${label} (${SEND_KEY} sends)`,
    'aria-label': label,
    'data-focus': keyOf(card),
  });
  // A card can change while the user types, and the host's draft may lack the last keystrokes.
  const old = document.querySelector(`[data-key="${CSS.escape(keyOf(card))}"] textarea`);
  if (old instanceof HTMLTextAreaElement && !old.readOnly) {
    box.value = old.value;
    box.setSelectionRange(old.selectionStart, old.selectionEnd);
  } else box.value = draft;
  box.readOnly = sending;
  const submit = () =>
    box.value.trim() ? send({ do: 'reply', run, task, text: box.value }) : box.focus();
  box.addEventListener('input', () => send({ do: 'type', run, task, text: box.value }));
  box.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
    if (key === 'Enter' && (ctrlKey || metaKey)) submit();
  });
  return { box, submit: button(sending ? 'Sending…' : 'Send', submit, { class: 'primary' }) };
}

function cardOf(card: Card, draft = '') {
  const { run, task, title, why, message, steps, remarks, reply, actions } = card;
  const form = reply === null ? null : replyForm(card, reply, draft);
  const buttons = actions.map(({ label, command, primary }) =>
    button(label, ({ detail: clicks }) => clicks < 2 && send({ do: 'act', run, task, command }), {
      class: primary ? 'primary' : 'link',
    }),
  );
  return html(
    'section',
    { class: 'notice warning', 'aria-label': title, 'data-key': keyOf(card) },
    html('h1', { tabindex: -1 }, title, ' ', html('span', { class: 'muted' }, why)),
    message && html('div', { class: 'said' }, agentText(message)),
    steps && html('div', { class: 'steps' }, planText(steps)),
    list(remarks.map(agentText), { kind: 'bullets' }),
    form?.box,
    html('div', { class: 'row' }, form?.submit, buttons),
  );
}

/**
 * Focuses a card's reply box or heading. It never focuses a button, so that a stray Enter cannot
 * mark a task as done.
 */
function enter(key?: string) {
  const card = document.querySelector(key ? `[data-key="${CSS.escape(key)}"]` : 'section');
  (card?.querySelector('textarea') ?? card?.querySelector('h1'))?.focus();
}

function render({ cards, drafts, focus }: WaitingModel) {
  const before = drawn;
  drawn = new Map(
    cards.map((card) => {
      const look = JSON.stringify(card);
      return [look, before.get(look) ?? cardOf(card, drafts[keyOf(card)])];
    }),
  );
  if ([...before.keys()].join() !== [...drawn.keys()].join()) {
    keepingFocus(() => fill(document.body, [...drawn.values()]));
  }
  if (focus && focus.count !== focused) enter(focus.key);
  focused = focus?.count;
}

// VS Code's command for focusing the view only focuses the page, so the focus is moved to a card.
window.addEventListener('focus', () => {
  if (document.activeElement === document.body && !document.body.matches(':hover')) enter();
});
