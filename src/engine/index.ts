// The library. Each export is declared with the types in library/types/, which import nothing of
// the engine's, so the compiler says when a change inside would break a program outside.
import { logIfDebugging } from './run/operations/log';

export {
  cancelRun,
  checkPlan,
  computeEffectiveConcurrency,
  listRuns,
  Refusal,
  showRun,
} from './library/calls';
export { amendRun, resumeRun, runScheduler, steerRun } from './library/running';
export { mergeRun } from './library/merging';
export type * from './library/types/config';
export type * from './library/types/options';
export type * from './library/types/plan';
export type * from './library/types/proposal';
export type * from './library/types/run';

logIfDebugging();
