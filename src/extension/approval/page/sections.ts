import { count, formatTokens } from '../../../engine/api/basics';
import type { Mode } from '../../../engine/api/plans';
import { reasonOf } from '../../graph/drawing';
import {
  button,
  fill,
  html,
  list,
  prose,
  section,
  switcher,
  type Child,
} from '../../webview/page/dom';
import type {
  ApprovalModel,
  ApprovalRequest,
  ShownProblem,
  ShownProposal,
  TaskRow,
} from '../messages';

export type Send = (request: ApprovalRequest) => void;

/**
 * Creates a button that edits a file. It is disabled while the page is busy or the proposal is
 * void.
 */
const editButton = (label: string, request: ApprovalRequest, send: Send) =>
  button(label, () => send(request), { class: 'edits' });

export function problemList(problems: ShownProblem[], send: Send) {
  const items = problems.map(({ message, place, code, button: step }) => [
    prose(message),
    step && [
      ' ',
      button(step, () => send({ do: 'next-step', problem: { message, code } }), { class: 'link' }),
    ],
    place && [
      ' ',
      button(
        `${place.file.split(/[\\/]/).at(-1)}:${place.line}`,
        () => send({ do: 'go-to-place', place }),
        { class: 'link' },
      ),
    ],
  ]);
  return list(items, { shown: 4, kind: 'bullets' });
}

export const warningsOf = ({ warnings }: ShownProposal, send: Send) =>
  warnings.length > 0 &&
  html(
    'section',
    { class: 'notice warning', 'aria-label': 'Warnings' },
    html('h2', {}, count(warnings.length, 'warning')),
    problemList(warnings, send),
  );

const offer = (text: string, action: Child, changes: string[] = []) =>
  html(
    'div',
    { class: 'notice row' },
    html(
      'div',
      { class: 'grow' },
      html('p', {}, prose(text)),
      changes.length > 0 && list(changes.map(prose), { shown: 5, kind: 'bullets' }),
    ),
    action,
  );

export const offersOf = (proposal: ShownProposal, send: Send): Child => [
  proposal.offersSetUp &&
    offer(
      'This repository has no config, so no tests run before a task lands, and nothing limits what the run spends.',
      editButton('Set Up This Repository', { do: 'set-up' }, send),
    ),
  proposal.capTokens !== null &&
    offer(
      "An agent's model may have no known price, in which case a cap in dollars cannot be enforced.",
      editButton(
        `Cap each task at ${formatTokens(proposal.capTokens)}`,
        { do: 'cap-tokens' },
        send,
      ),
    ),
  proposal.suggestedSetup !== null &&
    offer(
      'Each task starts in a fresh worktree with nothing installed. ' +
        `Run \`${proposal.suggestedSetup}\` in each one first?`,
      editButton('Add setup to the config', { do: 'add-setup' }, send),
    ),
  proposal.offers.map(({ id, title, detail, changes, edits }) =>
    offer(
      detail,
      html(
        'div',
        { class: 'choices' },
        editButton(title, { do: 'take-offer', id }, send),
        edits &&
          button('Preview dependencies', () => send({ do: 'annotate' }), { class: 'link edits' }),
      ),
      changes,
    ),
  ),
];

export const changesOf = ({ amendment }: ShownProposal) =>
  amendment &&
  html(
    'section',
    { class: 'notice', 'aria-label': 'What changes' },
    html('h2', {}, 'What changes'),
    list([...amendment.changes, ...amendment.ignored].map(prose), { shown: 20, kind: 'bullets' }),
  );

/**
 * Creates the button that makes a task manual, or gives a manual task to the agent. A task can have
 * two of them, which `place` distinguishes.
 */
function assignButton({ id, manual }: TaskRow, agent: string | null, place: string, send: Send) {
  if (manual && agent === null) return null;
  const label = manual ? `Give to ${agent}` : 'Make manual';
  // The page is redrawn after the first click of a double click, and the second would undo it.
  return button(label, ({ detail }) => detail < 2 && send({ do: 'assign', id, manual: !manual }), {
    class: 'link edits',
    'aria-label': `${label}: Task ${id}`,
    'data-focus': `assign ${id} ${place}`,
  });
}

export function manualTasksOf({ tasks, agent }: ShownProposal, send: Send) {
  const items = tasks
    .filter(({ manual, done }) => manual && !done)
    .map((task) => [
      html('b', {}, task.id),
      ` ${task.name} · `,
      assignButton(task, agent, 'notice', send),
    ]);
  return (
    items.length > 0 &&
    html(
      'section',
      { class: 'notice', 'aria-label': 'Manual tasks' },
      html('h2', {}, `${count(items.length, 'task')} for you to do`),
      html('p', {}, 'No agent runs a manual task. Those that need it wait until you mark it done.'),
      list(items),
    )
  );
}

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
    const early = task.draftedNeeds?.includes(need.id) && html('div', {}, 'Starts on its draft');
    return [need.id, ' ', muted(why ? ['(', prose(why), ')'] : names.get(need.id)), early];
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

const LABELS: Record<Mode, string> = {
  sequential: 'Sequential',
  graph: 'Graph',
  solo: 'Solo',
  team: 'Team',
};

export function howItRuns({ proposal, modes }: ApprovalModel, figure: HTMLElement, send: Send) {
  const refusal = html('p', { class: 'muted', role: 'status' });
  const modeSwitch = switcher(
    'Execution mode',
    modes.map(({ mode, whyNot }) => ({
      label: LABELS[mode],
      on: mode === proposal.mode,
      whyNot: whyNot ?? undefined,
      choose: () => (whyNot ? fill(refusal, prose(whyNot)) : send({ do: 'switch', to: mode })),
    })),
  );
  modeSwitch.title = 'Switching rewrites the Execution Mode block in the plan';
  const reason = html('p', { class: 'grow' }, prose(proposal.modeReason));
  return section('How it runs', html('div', { class: 'row' }, modeSwitch, reason), refusal, figure);
}

/** The facts are shown whole and never folded, since they hold the commands that will run. */
export const factsOf = ({ facts, resumes }: ShownProposal, send: Send) =>
  section(
    'What you approve',
    html(
      'dl',
      {},
      facts.map(({ label, lines }) => [
        html('dt', {}, label),
        html(
          'dd',
          {},
          lines.map((line) => html('div', {}, line)),
          label === 'Branch' &&
            !resumes &&
            button('Rename the branch', () => send({ do: 'name-branch' }), {
              class: 'link edits',
              'data-focus': 'name-branch',
            }),
        ),
      ]),
    ),
  );

export const critiqueOf = ({ critique, advisor }: ShownProposal, send: Send) =>
  section(
    'Critique',
    html('p', {}, prose(critique.summary)),
    list(critique.reasons.map(prose), { kind: 'bullets' }),
    html(
      'div',
      { class: 'row' },
      critique.fix &&
        editButton(
          critique.fix.title,
          { do: 'switch', to: critique.verdict === 'go-solo' ? 'solo' : 'team' },
          send,
        ),
      advisor && editButton('Get a second opinion', { do: 'critique' }, send),
    ),
  );
