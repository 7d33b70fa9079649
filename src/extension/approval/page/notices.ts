import { count, formatTokens } from '../../../engine/base/words';
import { button, html, list, prose, type Child } from '../../webview/page/dom';
import type { ApprovalRequest, ShownProblem, ShownProposal, TaskRow } from '../messages';

export type Send = (request: ApprovalRequest) => void;

/** A button that changes a file, and so works only while the proposal holds. */
export const editButton = (label: string, request: ApprovalRequest, send: Send) =>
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

const offer = (text: string, action: Child) =>
  html('div', { class: 'notice row' }, html('p', { class: 'grow' }, prose(text)), action);

export const offersOf = (proposal: ShownProposal, send: Send): Child => [
  proposal.offersSetUp &&
    offer(
      'This repository has no config, so no tests run before a task lands, and no cap holds the run.',
      editButton('Set Up This Repository', { do: 'set-up' }, send),
    ),
  proposal.annotating &&
    offer(
      'This plan declares no dependencies, so its tasks run one at a time. With them written out, ' +
        `it would take ${count(proposal.annotating.after, 'tier')} ` +
        `instead of ${proposal.annotating.before}.`,
      editButton('Preview dependencies', { do: 'annotate' }, send),
    ),
  proposal.capTokens !== null &&
    offer(
      "An agent's model may have no known price, and then no cap in dollars can hold.",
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
  proposal.offers.map(({ id, title, detail }) =>
    offer(detail, editButton(title, { do: 'take-offer', id }, send)),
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

/** Makes a task manual, or gives a manual one to the agent. `place` tells apart a task's two buttons. */
export function assignButton(
  { id, manual }: TaskRow,
  agent: string | null,
  place: string,
  send: Send,
) {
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
