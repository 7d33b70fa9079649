import { Figure } from '../../graph/page/figure';
import '../../graph/page/figure.css';
import '../../webview/page/base.css';
import { button, fill, html, keepingFocus, type Child } from '../../webview/page/dom';
import { connect } from '../../webview/page/host';
import type { ApprovalModel, ApprovalRequest, GateState } from '../messages';
import './approval.css';
import {
  changesOf,
  critiqueOf,
  factsOf,
  howItRuns,
  manualTasksOf,
  offersOf,
  problemList,
  taskTable,
  warningsOf,
} from './sections';

/** A graph with more tasks than this in a tier gets the page's whole width. */
const MOST_IN_A_COLUMN = 4;

const send = connect<ApprovalModel, ApprovalRequest>(render);
const figure = new Figure((id) => send({ do: 'go-to-task', id }));
const title = html('h1', { tabindex: -1 });
const summary = html('div', { class: 'muted', role: 'status' });
const alert = html('div', { role: 'alert' });
const main = html('main');
let shown: ApprovalModel | undefined;

const approve = button('', accept, { class: 'primary' });
const decline = button('Decline', () => send({ do: 'decline' }));

const columns = (...parts: Child[]) => html('div', { class: 'columns' }, parts);
const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

function accept({ detail: clicks }: MouseEvent) {
  // The preview page has a button in the same place, so the second click of a double click there
  // could otherwise approve the run.
  if (shown && clicks < 2) send({ do: 'approve', hash: shown.proposal.hash });
}

function render(model: ApprovalModel) {
  const before = shown;
  shown = model;
  if (same(before, model)) return;
  const { proposal, modes, state } = model;
  if (!before) {
    const heading = html('div', { class: 'grow' }, title, summary);
    const bar = html(
      'div',
      { class: 'row' },
      heading,
      html('div', { class: 'row' }, approve, decline),
    );
    fill(document.body, html('header', {}, bar, alert), main);
  }
  const hadFocus = document.hasFocus();
  keepingFocus(() => {
    if (!same([before?.proposal, before?.modes], [proposal, modes])) drawProposal(model);
    drawState(state);
  });
  // The focus goes to the title and never to Approve, so that a stray Enter cannot start a run.
  if (hadFocus && document.activeElement === document.body) title.focus({ preventScroll: true });
}

function drawProposal(model: ApprovalModel) {
  const { proposal } = model;
  title.textContent = title.title = proposal.title;
  summary.textContent = proposal.summary;
  const then = proposal.resumes ? 'resume' : 'run';
  approve.textContent = `Approve and ${proposal.amendment ? 'apply' : then}`;
  const how = howItRuns(model, figure.element, send);
  const what = [factsOf(proposal, send), critiqueOf(proposal, send)];
  const isWide = proposal.drawing.tiers.some((tier) => tier.length > MOST_IN_A_COLUMN);
  fill(
    main,
    changesOf(proposal),
    warningsOf(proposal, send),
    manualTasksOf(proposal, send),
    offersOf(proposal, send),
    isWide ? [columns(what), how] : columns(how, html('div', {}, what)),
    taskTable(proposal, send),
  );
  figure.show(proposal.drawing);
}

function drawState(state: GateState) {
  document.body.dataset.gate = state.is;
  main.ariaBusy = String(state.is === 'busy');
  approve.disabled = state.is !== 'open';
  // `aria-disabled` is used because `disabled` would drop the focus while the proposal is rebuilt.
  for (const edit of main.querySelectorAll('.edits, .switcher button:not(.unavailable)')) {
    edit.ariaDisabled = String(state.is !== 'open');
  }
  if (state.is !== 'void') return fill(alert);
  const notice = html(
    'div',
    { class: 'notice error' },
    html('h2', {}, 'This proposal is void'),
    html('p', {}, `${state.reason} Nothing was started.`),
    problemList(state.problems, send),
    button('Save and review again', () => send({ do: 'propose-again' }), { class: 'primary' }),
  );
  fill(alert, notice);
}
