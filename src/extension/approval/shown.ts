import { describeShape, tiersOf } from '../../engine/plan/graph/shape';
import { annotationOffer } from '../../engine/run/annotation-offer';
import { supersededBy } from '../../engine/run/core/resume';
import type { RunSpec } from '../../engine/run/core/spec';
import { tasksWith } from '../../engine/run/core/state';
import { describeProposal } from '../../engine/run/describe';
import { formatCost } from '../../engine/run/format';
import type { Proposal } from '../../engine/run/proposal';
import { findRun } from '../../engine/run/runs';
import { drawingOf } from '../graph/drawing';
import { reviewerIn } from '../preview/opinion';
import type { ShownProposal } from './messages';

/** What a resumed run has landed does not run again, so it is shown as done. */
async function withLandedDone({ spec, resumes }: Proposal): Promise<RunSpec> {
  if (!resumes) return spec;
  const { state } = await findRun(spec.checkout, resumes);
  const landed = new Set(tasksWith(state, 'merged').map(({ task }) => task.id));
  for (const id of supersededBy(state, spec)) landed.delete(id);
  const tasks = spec.tasks.map((task) => ({ ...task, done: task.done || landed.has(task.id) }));
  return { ...spec, tasks };
}

/** A plan that is nearly done would otherwise bury the few tasks that are being approved. */
function whatIsLeft(spec: RunSpec): RunSpec {
  if (spec.mode === 'team') return spec;
  const done = new Set(spec.tasks.filter(({ done }) => done).map(({ id }) => id));
  const tasks = spec.tasks
    .filter(({ id }) => !done.has(id))
    .map((task) => ({ ...task, needs: task.needs.filter(({ id }) => !done.has(id)) }));
  return { ...spec, tasks, tiers: tiersOf(tasks) };
}

function summaryOf(spec: RunSpec, estimateUSD: number) {
  return [
    describeShape(spec),
    `estimate ${formatCost(estimateUSD)}`,
    `lands on ${spec.branch}`,
    spec.push ? `pushes to ${spec.push.remote}` : 'pushes nothing',
  ].join(' · ');
}

export async function shownProposal(proposal: Proposal): Promise<ShownProposal> {
  const { hash, resumes, estimateUSD, warnings, critique, suggestedSetup } = proposal;
  const spec = await withLandedDone(proposal);
  const offer = annotationOffer(proposal);
  return {
    hash,
    title: spec.title,
    summary: summaryOf(spec, estimateUSD),
    resumes: resumes !== null,
    mode: spec.mode,
    modeReason: spec.modeReason,
    drawing: drawingOf(whatIsLeft(spec)),
    // The page says the mode beside the switch.
    facts: describeProposal(proposal).filter(({ label }) => label !== 'Mode'),
    tasks: spec.tasks.map(({ scripts, ...task }) => ({
      ...task,
      estimate: formatCost(task.estimateUSD),
      commands: task.agent === 'shell' ? scripts.map(({ code }) => code) : [],
    })),
    warnings,
    critique,
    reviewer: reviewerIn(spec.config),
    annotating: offer && { before: offer.tiersBefore.length, after: offer.tiersAfter.length },
    suggestedSetup,
  };
}
