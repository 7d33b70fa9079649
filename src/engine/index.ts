export { effectiveConcurrency as computeEffectiveConcurrency } from './plan/graph/concurrency';
export type { ConcurrencyLimits } from './plan/graph/concurrency';
export { Refusal, type Problem } from './refusal';
export type { Overrides } from './run/core/spec';
export type { Proposal } from './run/proposal';
export { runScheduler, type SchedulerOptions } from './run/scheduler';
export type { RunView, TaskView } from './run/view';
