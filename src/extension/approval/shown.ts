import { formatCost, formatDuration } from '../../engine/api/basics';
import { describeShape, HUMAN, tiersOf } from '../../engine/api/plans';
import {
  advisorIn,
  annotationOffer,
  capTokensOffer,
  describeProposal,
  offersInit,
  withLandedDone,
  type Proposal,
  type RunSpec,
} from '../../engine/api/runs';
import { drawingOf } from '../graph/drawing';
import { joined } from '../run-model/appearance';
import { agentFor } from './edits';
import type { ShownProposal } from './messages';

/** Leaves out the tasks that are done, which would bury the few that are being approved. */
function whatIsLeft(spec: RunSpec): RunSpec {
  if (spec.mode === 'team') return spec;
  const done = new Set(spec.tasks.filter(({ done }) => done).map(({ id }) => id));
  const tasks = spec.tasks
    .filter(({ id }) => !done.has(id))
    .map((task) => ({ ...task, needs: task.needs.filter(({ id }) => !done.has(id)) }));
  return { ...spec, tasks, tiers: tiersOf(tasks) };
}

function summaryOf(spec: RunSpec, { estimateUSD, forecast }: Proposal) {
  const { runner = 'local' } = spec.config.planloom;
  return joined(
    describeShape(spec),
    spec.only && `only ${spec.only.length} now`,
    runner !== 'local' && `runs on ${runner}`,
    `estimate ${formatCost(estimateUSD)}`,
    forecast && `about ${formatDuration(forecast.wallMs)}`,
    `lands on ${spec.branch}`,
    spec.push ? `pushes to ${spec.push.remote}` : 'pushes nothing',
  );
}

export async function shownProposal(
  proposal: Proposal,
  amendment?: ShownProposal['amendment'],
): Promise<ShownProposal> {
  const { hash, resumes, warnings, critique, suggestedSetup } = proposal;
  const spec = await withLandedDone(proposal);
  const offer = annotationOffer(proposal);
  const offersSetUp = offersInit(proposal);
  return {
    hash,
    title: spec.title,
    summary: summaryOf(spec, proposal),
    resumes: resumes !== null,
    mode: spec.mode,
    modeReason: spec.modeReason,
    drawing: drawingOf(whatIsLeft(spec)),
    // The page says the mode beside the switch.
    facts: describeProposal(proposal).filter(({ label }) => label !== 'Mode'),
    tasks: spec.tasks.map(({ scripts, ...task }) => ({
      ...task,
      manual: task.agent === HUMAN,
      estimate: formatCost(task.estimateUSD),
      commands: proposal.agents.some(({ name, runsScripts }) => runsScripts && name === task.agent)
        ? scripts.map(({ code }) => code)
        : [],
    })),
    warnings,
    critique,
    advisor: advisorIn(spec.config),
    annotating: offer && { before: offer.tiersBefore.length, after: offer.tiersAfter.length },
    offersSetUp,
    // Setting up proposes the same command, and tries it first.
    suggestedSetup: offersSetUp ? null : suggestedSetup,
    offers: proposal.offers,
    agent: agentFor(proposal),
    amendment,
    // A run keeps the choices that it was started with.
    capTokens: resumes ? null : capTokensOffer(proposal),
  };
}
