import { count } from '../../../engine/base/words';
import { button, html, list, prose, type Child } from '../../webview/page/dom';
import type { ApprovalRequest, ShownProblem, ShownProposal } from '../messages';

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
  proposal.annotating &&
    offer(
      'This plan declares no dependencies, so its tasks run one at a time. With them written out, ' +
        `it would take ${count(proposal.annotating.after, 'tier')} ` +
        `instead of ${proposal.annotating.before}.`,
      editButton('Preview dependencies', { do: 'annotate' }, send),
    ),
  proposal.suggestedSetup !== null &&
    offer(
      'Each task starts in a fresh worktree with nothing installed. ' +
        `Run \`${proposal.suggestedSetup}\` in each one first?`,
      editButton('Add setup to the config', { do: 'add-setup' }, send),
    ),
];
