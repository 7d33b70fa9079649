// The changes to the plan and the config that one click at the gate makes.
import type { TextEdit } from '../../engine/api/basics';
import {
  HUMAN,
  parsePlan,
  setAgent,
  withSetting,
  withSetup,
  type Mode,
} from '../../engine/api/plans';
import { advisorIn, type Proposal } from '../../engine/api/runs';
import { editConfig } from '../edit-config';
import { documentOf, editDocument } from '../plans/document';
import type { ApprovalModel, ApprovalRequest } from './messages';

/** The agent that a manual task can be given to. Null on a machine that has none. */
export const agentFor = ({ spec: { config }, agents }: Proposal) =>
  config.planloom.agent ?? advisorIn(config) ?? agents[0]?.name ?? null;

/** Undefined for a request of another kind. */
export function editFor(request: ApprovalRequest, proposal: Proposal) {
  const { spec, planText, suggestedSetup, offers } = proposal;
  if (request.do === 'add-setup' && suggestedSetup) {
    return () => editConfig(spec.checkout, (text) => withSetup(text, suggestedSetup));
  }
  if (request.do === 'take-offer') {
    const settings = offers.find(({ id }) => id === request.id)?.settings ?? [];
    return () =>
      editConfig(spec.checkout, (config) =>
        settings.reduce((text, { path, value }) => withSetting(text, path, value), config),
      );
  }
  if (request.do === 'assign') {
    const agent = request.manual ? HUMAN : agentFor(proposal);
    if (agent === null) return;
    const edits = setAgent(parsePlan(planText), request.id, agent);
    return async () => editDocument(await documentOf(spec.planFile), planText, edits);
  }
}

/** Works out the edits behind the gate's switch. Going back to a mode restores the plan's text. */
export class ModeSwitch {
  private readonly texts = new Map<Mode, string>();

  /** Call before a switch away from `proposal`. */
  leave({ spec, planText }: Proposal) {
    this.texts.set(spec.mode, planText);
  }

  /** Call after any other edit to the plan, which going back would undo. */
  forget() {
    this.texts.clear();
  }

  editsTo(mode: Mode, { planText, critique }: Proposal): TextEdit[] | undefined {
    const text = this.texts.get(mode);
    if (text !== undefined) return [{ span: { start: 0, end: planText.length }, text }];
    return critique.modes.find((choice) => choice.mode === mode)?.fix?.edits;
  }

  choices({ critique }: Proposal): ApprovalModel['modes'] {
    return critique.modes.map(({ mode, whyNot }) => ({
      mode,
      whyNot: this.texts.has(mode) ? null : whyNot,
    }));
  }
}
