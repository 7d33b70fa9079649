import { writeFileSync } from 'node:fs';
import { Refusal } from '../engine/api/basics';
import { planContext, readPlanFile, type PlanContext } from '../engine/api/plans';

export interface OpenPlan {
  file: string;
  text: string;
  context: PlanContext;
}

export function openPlan(file: string): OpenPlan {
  const text = readPlanFile(file);
  const { context, configProblems } = planContext(file);
  if (configProblems.length > 0) throw new Refusal(configProblems);
  return { file, text, context };
}

/** Refuses if the user edited the plan while an agent or a question was pending. */
export function rewritePlan(file: string, before: string, after: string): void {
  if (readPlanFile(file) !== before) {
    throw new Refusal(`${file} was edited meanwhile, so it was left as it is. Try again.`);
  }
  writeFileSync(file, after);
}
