import type { Mode } from '../../../engine/plan/graph/graph';
import { button, fill, html, list, prose, section, switcher } from '../../webview/page/dom';
import type { ApprovalModel, ShownProposal } from '../messages';
import { editButton, type Send } from './notices';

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
