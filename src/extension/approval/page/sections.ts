import { html, list, prose, section, switcher } from '../../webview/page/dom';
import type { ShownProposal } from '../messages';
import { editButton, type Send } from './notices';

function modeSwitch({ mode, critique }: ShownProposal, send: Send) {
  const options = [
    { label: 'Solo', on: mode === 'solo', edit: 'toSolo' as const },
    { label: 'Team', on: mode === 'team', edit: 'toTeam' as const },
  ].map(({ label, on, edit }) => ({
    label,
    on,
    unavailable: !on && !critique[edit],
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
        html('dd', {}, lines.map((line) => html('div', {}, line))),
      ]),
    ),
  );

export const critiqueOf = ({ critique }: ShownProposal, send: Send) =>
  section(
    'Critique',
    html('p', {}, prose(critique.summary)),
    list(critique.reasons.map(prose), { kind: 'bullets' }),
    critique.fix && editButton(critique.fix.title, { do: 'edit', edit: 'fix' }, send),
  );
