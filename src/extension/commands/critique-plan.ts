import { choosePlan, type PlanArgument } from '../plans/choose';
import { previewCritique } from '../preview/mode-advice';
import type { Services } from '../services';

export async function critiquePlan(_: Services, given: PlanArgument) {
  const plan = await choosePlan(given);
  if (plan) await previewCritique(plan);
}
