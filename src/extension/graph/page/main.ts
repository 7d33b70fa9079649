import { count } from '../../../engine/api/basics';
import '../../webview/page/base.css';
import { button, fill, html, keepingFocus, prose, switcher } from '../../webview/page/dom';
import { connect, remember } from '../../webview/page/host';
import type { GraphModel, GraphRequest } from '../drawing';
import { Figure } from './figure';
import './figure.css';
import { Timeline } from './timeline';
import './timeline.css';

const send = connect<GraphModel, GraphRequest>(render);
const goToTask = (id: string) => send({ do: 'go-to-task', id });
const figure = new Figure(goToTask);
const timeline = new Timeline(goToTask);
const title = html('h1');
const summary = html('div', { class: 'muted', role: 'status' });
const sources = html('div');
const problem = html('div');
let drawnControls = '';

fill(
  document.body,
  html(
    'header',
    {},
    html('div', { class: 'row' }, html('div', { class: 'grow' }, title, summary), sources),
    problem,
  ),
  html('main', {}, figure.element, timeline.element),
);

function render(model: GraphModel) {
  remember({ plan: model.plan });
  title.textContent = model.title;
  // A screen reader says the summary again each time that it is set.
  if (summary.textContent !== model.summary) summary.textContent = model.summary;
  const controls = JSON.stringify([model.hasRun, !model.run, model.errors]);
  if (controls !== drawnControls) keepingFocus(() => drawControls(model));
  drawnControls = controls;
  figure.element.hidden = model.drawing.tasks.length === 0;
  figure.show(model.drawing, model.run?.tasks);
  timeline.show(model.drawing, model.run);
}

function drawControls({ hasRun, run, errors }: GraphModel) {
  fill(
    sources,
    hasRun &&
      switcher('Show', [
        { label: 'Plan', on: !run, choose: () => send({ do: 'show', source: 'plan' }) },
        { label: 'Run', on: !!run, choose: () => send({ do: 'show', source: 'run' }) },
      ]),
  );
  const [first, ...more] = errors;
  if (!first) return fill(problem);
  const { message, line } = first;
  const place = button(`Line ${line}`, () => send({ do: 'go-to-line', line }), { class: 'link' });
  const rest = more.length > 0 && ` (and ${count(more.length, 'more error')})`;
  fill(problem, html('div', { class: 'notice error' }, prose(message), ' ', place, rest));
}
