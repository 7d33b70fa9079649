import { html, list, prose, section, switcher } from '../../webview/page/dom';
import type { ShownProposal } from '../messages';
import { editButton, type Send } from './notices';

const NO_SOLO = 'The plan would not be valid in solo mode';
const NO_TEAM = 'No team can be made of these tasks: see the critique';

function modeSwitch({ mode, critique }: ShownProposal, send: Send) {
  const options = [
    { label: 'Solo', on: mode === 'solo', edit: 'toSolo' as const, whyNot: NO_SOLO },
    { label: 'Team', on: mode === 'team', edit: 'toTeam' as const, whyNot: NO_TEAM },
  ].map(({ label, on, edit, whyNot }) => ({
    label,
    on,
    whyNot: on || critique[edit] ? undefined : whyNot,
    choose: () => send({ do: 'edit', edit }),
  }));
  // A plan with no Execution Mode runs in a third way, which the switch shows but cannot go back to.
  const current = mode === 'graph' ? 'Graph' : 'Sequential';
  const third = options.some(({ on }) => on) ? [] : [{ label: current, on: true, choose() {} }];
  const element = switcher('Execution mode', [...third, ...options]);
  element.title = 'Switching rewrites the Execution Mode block in the plan';
  return element;
}

export const howItRuns = (proposal: ShownProposal, figure: HTMLElement, send: Send) =>
  section(
    'How it runs',
    html(
      'div',
      { class: 'row' },
      modeSwitch(proposal, send),
      html('p', { class: 'grow' }, prose(proposal.modeReason)),
    ),
    figure,
  );

/** Word for word and never folded: these hold the commands that will run. */
export const factsOf = ({ facts }: ShownProposal) =>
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
        ),
      ]),
    ),
  );

export const critiqueOf = ({ critique, reviewer }: ShownProposal, send: Send) =>
  section(
    'Critique',
    html('p', {}, prose(critique.summary)),
    list(critique.reasons.map(prose), { kind: 'bullets' }),
    html(
      'div',
      { class: 'row' },
      critique.fix && editButton(critique.fix.title, { do: 'edit', edit: 'fix' }, send),
      reviewer && editButton('Get a second opinion', { do: 'critique' }, send),
    ),
  );
