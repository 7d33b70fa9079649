export { effectiveConcurrency as computeEffectiveConcurrency } from './plan/graph/concurrency';
export type { ConcurrencyLimits } from './plan/graph/concurrency';
export { Refusal, type Problem } from './base/refusal';
export type { Overrides } from './run/core/spec';
export type { Proposal } from './run/view/proposal';
export { runScheduler, type SchedulerOptions } from './run/operations/run-plan';
export type { RunView, TaskView } from './run/view/run-view';
