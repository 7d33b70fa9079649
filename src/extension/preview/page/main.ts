import '../../webview/page/base.css';
import './preview.css';
import { count } from '../../../engine/plan/graph/words';
import { button, fill, html, keepingFocus, list, prose, section } from '../../webview/page/dom';
import { connect } from '../../webview/page/host';
import type { PreviewModel, PreviewRequest } from '../messages';

const send = connect<PreviewModel, PreviewRequest>(render);
const header = html('header');
const content = html('div');
const agentOffer = html('div');
const agentStatus = html('p', { class: 'muted', role: 'status' });
let drawnFor = '';

fill(document.body, header, html('main', {}, content, agentOffer, agentStatus));

function render(model: PreviewModel) {
  const { agent, asking, failure, version } = model;
  agentStatus.textContent = asking ? `${agent}: ${asking}` : failure;
  const key = JSON.stringify([version, agent, !asking]);
  if (key !== drawnFor) keepingFocus(() => draw(model));
  drawnFor = key;
}

function draw({ title, summary, notes, tiers, apply, version, agent, asking }: PreviewModel) {
  fill(
    header,
    html(
      'div',
      { class: 'row' },
      html('h1', {}, title),
      apply && button(apply, () => send({ do: 'apply', version }), { class: 'primary' }),
      button(apply ? 'Discard' : 'Close', () => send({ do: 'close' }), { 'data-focus': 'close' }),
    ),
  );
  fill(
    content,
    html('p', {}, prose(summary)),
    notes.map(
      ({ title, lines }) =>
        lines.length > 0 && section(title, list(lines.map(prose), { shown: 12, kind: 'bullets' })),
    ),
    tiers &&
      html(
        'div',
        { class: 'sides' },
        tiersOf('Before', tiers.before),
        tiersOf('After', tiers.after),
      ),
  );
  fill(
    agentOffer,
    agent &&
      section(
        'Second opinion',
        html(
          'p',
          {},
          `${agent} reads the plan and the code, within your caps, and changes nothing.`,
        ),
        button(asking ? 'Stop' : `Ask ${agent}`, () => send({ do: asking ? 'stop' : 'ask' }), {
          'data-focus': 'ask',
        }),
      ),
  );
}

function tiersOf(when: string, tiers: string[][]) {
  const rows = tiers.map((ids) =>
    html(
      'li',
      {},
      ids.map((id) => [html('span', { class: 'chip' }, id), ' ']),
    ),
  );
  return section(`${when}: ${count(tiers.length, 'tier')}`, html('ol', {}, rows));
}
