import '../../webview/page/base.css';
import './preview.css';
import { count } from '../../../engine/api/basics';
import { button, fill, html, keepingFocus, list, prose, section } from '../../webview/page/dom';
import { connect } from '../../webview/page/host';
import type { AddedLine, NamedTask, PreviewModel, PreviewRequest } from '../messages';

const send = connect<PreviewModel, PreviewRequest>(render);
const header = html('header');
const content = html('div');
const addedLines = html('div');
const agentOffer = html('div');
const agentStatus = html('p', { class: 'muted', role: 'status' });
let drawnFor = '';

fill(document.body, header, html('main', {}, content, agentOffer, agentStatus, addedLines));

function render(model: PreviewModel) {
  const { agent, asking, failure, version } = model;
  agentStatus.textContent = asking ? `${agent}: ${asking}` : failure;
  const key = JSON.stringify([version, agent, !asking]);
  if (key !== drawnFor) keepingFocus(() => draw(model));
  drawnFor = key;
}

function draw(model: PreviewModel) {
  const { title, summary, notes, tiers, added = [], apply, version, agent, asking } = model;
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
        tiersOf(
          'Before',
          tiers.before.map((ids) => ids.map((id) => ({ id, name: id }))),
        ),
        tiersOf('After', tiers.after),
      ),
  );
  fill(addedLines, added.length > 0 && addedTable(added));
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

const label = ({ id, name }: NamedTask) => [html('b', {}, id), name !== id && ` ${name}`];

function tiersOf(when: string, tiers: NamedTask[][]) {
  const chip = (task: NamedTask) => [
    html('span', { class: 'chip', title: task.name }, label(task)),
    ' ',
  ];
  const rows = tiers.map((tasks) => html('li', {}, tasks.map(chip)));
  return section(`${when}: ${count(tiers.length, 'tier')}`, html('ol', {}, rows));
}

function addedTable(added: AddedLine[]) {
  const rows = added.map((task) => {
    const link = button(label(task), () => send({ do: 'go-to-line', line: task.line }), {
      class: 'link',
      title: 'Show it in the diff',
    });
    return html('tr', {}, html('th', { scope: 'row' }, link), html('td', {}, prose(task.value)));
  });
  return section('What each task would wait for', html('table', {}, html('tbody', {}, rows)));
}
