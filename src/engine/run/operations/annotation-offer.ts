import { Refusal } from '../../base/refusal';
import { planContext } from '../../plan/disk/context';
import { annotatePlan, type Annotated } from '../../plan/infer/annotate';
import type { Proposal } from '../view/proposal';

/** The `depends_on` lines to offer at the gate. Null unless they let tasks run side by side. */
export function annotationOffer({ planText, spec }: Proposal): Annotated | null {
  if (spec.mode !== 'sequential' || spec.config.concurrency.maxParallelSubagents === 1) return null;
  try {
    const annotated = annotatePlan(planText, planContext(spec.planFile).context);
    return annotated.tiersAfter.length < spec.tiers.length ? annotated : null;
  } catch (error) {
    // A plan that cannot be annotated can still run in its written order.
    if (error instanceof Refusal) return null;
    throw error;
  }
}
