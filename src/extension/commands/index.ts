import type { Command } from '../services';
import { trusted } from '../trust';
import { annotatePlan } from './annotate-plan';
import { critiquePlan } from './critique-plan';
import { newPlan } from './new-plan';
import { runPlan } from './run-plan';
import { showGraph } from './show-graph';

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {
  'planloom.runPlan': trusted(runPlan),
  'planloom.showGraph': showGraph,
  'planloom.annotatePlan': annotatePlan,
  'planloom.critiquePlan': critiquePlan,
  'planloom.newPlan': newPlan,
};
