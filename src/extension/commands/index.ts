import type { Command } from '../services';
import { annotatePlan } from './annotate-plan';
import { critiquePlan } from './critique-plan';
import { newPlan } from './new-plan';
import { showGraph } from './show-graph';

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {
  'planloom.showGraph': showGraph,
  'planloom.annotatePlan': annotatePlan,
  'planloom.critiquePlan': critiquePlan,
  'planloom.newPlan': newPlan,
};
