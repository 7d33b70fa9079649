import { Refusal as EngineRefusal } from '../base/refusal';
import { checkPlan as check } from '../plan/check';
import { configWarnings, planContext } from '../plan/disk/context';
import { readPlanFile } from '../plan/disk/plan-file';
import { effectiveConcurrency } from '../plan/graph/shape';
import { cancelRun as cancel } from '../run/operations/cancel';
import { listRuns as list, showRun as show } from '../run/operations/runs';
import { checkJson } from '../run/view/check-json';
import type { ConcurrencyLimits, ListOptions, RunAddress } from './types/options';
import type { PlanCheck, Problem } from './types/plan';
import type { RunView } from './types/run';

/** Thrown before anything was started or changed. */
export interface Refusal extends Error {
  readonly problems: Problem[];
}
export const Refusal: new (problems: string | Problem[]) => Refusal = EngineRefusal;

/** How many agents run at once: the lowest of the limits, and at least 1. */
export const computeEffectiveConcurrency: (limits: ConcurrencyLimits) => number =
  effectiveConcurrency;

/** A plan's graph, and what is wrong with it and with its config. It runs nothing, not even git. */
export function checkPlan(plan: string): PlanCheck {
  const text = readPlanFile(plan);
  const { context, configProblems } = planContext(plan);
  return checkJson(plan, check(text, context), configProblems, configWarnings(plan));
}

/** A repository's runs, newest first. */
export const listRuns = ({ cwd, onDamaged }: ListOptions = {}): Promise<RunView[]> =>
  list(cwd ?? process.cwd(), onDamaged);

export const showRun = ({ cwd, run }: RunAddress = {}): Promise<RunView> =>
  show(cwd ?? process.cwd(), run);

/** Halts a run, whichever process drives it, and waits until its agents are gone. */
export const cancelRun = ({ cwd, run }: RunAddress = {}): Promise<RunView> =>
  cancel(cwd ?? process.cwd(), run);
