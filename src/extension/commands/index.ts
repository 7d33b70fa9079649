import type { Command } from '../services';
import { newPlan } from './new-plan';
import { showGraph } from './show-graph';

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {
  'planloom.showGraph': showGraph,
  'planloom.newPlan': newPlan,
};
