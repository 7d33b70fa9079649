// The changes to the plan and the config that one click at the gate makes.
import { withSetting, withSetup } from '../../engine/plan/config/edit';
import { setAgent } from '../../engine/plan/graph/edits';
import { HUMAN } from '../../engine/plan/graph/graph-task';
import { parsePlan } from '../../engine/plan/parse';
import { advisorIn } from '../../engine/run/operations/advisor';
import type { Proposal } from '../../engine/run/view/proposal';
import { editConfig } from '../edit-config';
import { documentOf, editDocument } from '../plans/document';
import type { ApprovalRequest } from './messages';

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
