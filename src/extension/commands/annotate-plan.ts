import { choosePlan, type PlanArgument } from '../plans/choose';
import { previewAnnotations } from '../preview/annotations';
import type { Services } from '../services';

export async function annotatePlan(_: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (plan) await previewAnnotations(plan);
}
