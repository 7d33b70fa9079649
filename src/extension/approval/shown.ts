import { annotationOffer } from '../../engine/run/annotation-offer';
import { describeProposal } from '../../engine/run/describe';
import { formatCost } from '../../engine/run/format';
import type { Proposal } from '../../engine/run/proposal';
import { drawingOf } from '../graph/drawing';
import { count } from '../../engine/plan/graph/words';
import type { ShownProposal } from './messages';

function summaryOf({ spec, estimateUSD }: Proposal) {
  const toRun = spec.tasks.filter(({ done }) => !done).length;
  const skipped = spec.tasks.length - toRun;
  return [
    count(toRun, 'task') + (skipped > 0 ? ` (${skipped} more done)` : ''),
    spec.concurrency > 1 ? `up to ${spec.concurrency} at once` : 'one at a time',
    `estimate ${formatCost(estimateUSD)}`,
    `lands on ${spec.branch}`,
    spec.push ? `pushes to ${spec.push.remote}` : 'pushes nothing',
  ].join(' · ');
}

export function shownProposal(proposal: Proposal): ShownProposal {
  const { hash, spec, warnings, critique, suggestedSetup } = proposal;
  return {
    hash,
    title: spec.title,
    summary: summaryOf(proposal),
    mode: spec.mode,
    modeReason: spec.modeReason,
    drawing: drawingOf(spec),
    // The page says the mode beside the switch.
    facts: describeProposal(proposal).filter(({ label }) => label !== 'Mode'),
    tasks: spec.tasks.map(({ scripts, ...task }) => ({
      ...task,
      estimate: formatCost(task.estimateUSD),
      commands: task.agent === 'shell' ? scripts.map(({ code }) => code) : [],
    })),
    warnings,
    critique,
    tiersIfAnnotated: annotationOffer(proposal)?.tiersAfter.length ?? null,
    suggestedSetup,
  };
}
