import { reasonOf } from '../../graph/drawing';
import { button, html, list, prose, section, type Child } from '../../webview/page/dom';
import type { ShownProposal, TaskRow } from '../messages';
import { assignButton, type Send } from './notices';

const HEADINGS = ['Task', 'Waits for', 'Files', 'Agent', 'Estimate'];
const FILTER_FROM = 15;

const muted = (...text: Child[]) => html('span', { class: 'muted' }, text);

function row(task: TaskRow, names: Map<string, string>, agent: string | null, send: Send) {
  const { id, name, needs, writes, reads, commands } = task;
  const files = [
    ...writes.map((path) => html('code', {}, path)),
    ...reads.map((path) => [html('code', {}, path), muted(' (read)')]),
  ];
  const waits = needs.map((need) => {
    const why = reasonOf(need);
    return [need.id, ' ', muted(why ? ['(', prose(why), ')'] : names.get(need.id))];
  });
  const cells = [
    waits.length > 0 ? list(waits, { shown: 3 }) : muted('Nothing'),
    files.length > 0 ? list(files, { shown: 3 }) : muted('None listed'),
    [
      task.manual ? 'You' : [task.agent, task.role && ` as ${task.role}`],
      html('div', { class: 'muted' }, !task.manual && task.isolation),
      !task.done && assignButton(task, agent, 'table', send),
    ],
    task.done ? 'Done' : task.estimate,
  ];
  const heading = [
    button([html('b', {}, id), name !== id && ` ${name}`], () => send({ do: 'go-to-task', id }), {
      class: 'link',
    }),
    task.workstream && html('div', { class: 'muted' }, `Workstream ${task.workstream}`),
    commands.length > 0 &&
      html(
        'details',
        {},
        html('summary', { class: 'muted' }, 'Commands'),
        commands.map((code) => html('pre', {}, code)),
      ),
  ];
  return html(
    'tr',
    {},
    html('th', { scope: 'row' }, heading),
    cells.map((cell) => html('td', {}, cell)),
  );
}

function filterOf(rows: HTMLElement[]) {
  const label = 'Filter by task, file or agent';
  const input = html('input', { type: 'search', placeholder: label, 'aria-label': label });
  const status = html('span', { class: 'muted', role: 'status' });
  input.addEventListener('input', () => {
    const sought = input.value.trim().toLowerCase();
    for (const each of rows) each.hidden = !each.textContent.toLowerCase().includes(sought);
    status.textContent = `${rows.filter(({ hidden }) => !hidden).length} of ${rows.length}`;
  });
  return html('div', { class: 'row' }, input, status);
}

export function taskTable({ tasks, agent }: ShownProposal, send: Send) {
  const names = new Map(tasks.map(({ id, name }) => [id, name === id ? '' : name]));
  const rows = tasks.map((task) => row(task, names, agent, send));
  const headings = HEADINGS.map((heading) => html('th', { scope: 'col' }, heading));
  return section(
    'Tasks',
    tasks.length >= FILTER_FROM && filterOf(rows),
    html('table', {}, html('thead', {}, html('tr', {}, headings)), html('tbody', {}, rows)),
  );
}
