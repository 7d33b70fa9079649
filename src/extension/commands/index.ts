import type { PlanArgument } from '../plans/choose';
import type { Command } from '../services';
import { trusted } from '../trust';
import { annotatePlan } from './annotate-plan';
import { critiquePlan } from './critique-plan';
import { newPlan } from './new-plan';
import { openTutorial } from './open-tutorial';
import { runPlan, runSome, runUpTo } from './run-plan';
import { setUpRepository } from './set-up-repository';
import { showGraph } from './show-graph';
import { trySample } from './try-sample';

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {
  'planloom.runPlan': trusted((services, plan: PlanArgument) => runPlan(services, plan)),
  'planloom.runUpTo': trusted(runUpTo),
  'planloom.runSome': trusted(runSome),
  'planloom.showGraph': showGraph,
  'planloom.annotatePlan': annotatePlan,
  'planloom.critiquePlan': critiquePlan,
  'planloom.newPlan': newPlan,
  'planloom.setUpRepository': trusted(setUpRepository),
  'planloom.trySample': trusted(trySample),
  'planloom.openTutorial': openTutorial,
};
