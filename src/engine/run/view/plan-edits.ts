import { existsSync } from 'node:fs';
import { readPlanFile } from '../../plan/disk/plan-file';
import { tickSteps } from '../../plan/tick';
import { hashOf } from '../core/names';
import type { RunState } from '../core/state';
import type { TaskState } from '../core/task';
import { storedPlan } from '../storage/paths';

/** Whether the task has landed, even if a follow-up to it has not. */
export const hasEverLanded = ({ phase, followUp }: TaskState) =>
  phase.kind === 'landed' || followUp !== null;

export const planIdOf = ({ task }: TaskState) => task.planId ?? task.id;

/**
 * Whether the plan on disk differs from the approved one by more than the ticks of landed tasks.
 * A run has its own copy, so a plan that is gone, as on another branch, is no edit.
 */
export function isPlanEdited(folder: string, state: RunState): boolean {
  const { planFile, planHash } = state.spec;
  if (!existsSync(planFile)) return false;
  const text = readPlanFile(planFile);
  if (hashOf(text) === planHash) return false;
  const landed = [...state.tasks.values()].filter(hasEverLanded).map(planIdOf);
  return tickSteps(text, landed) !== tickSteps(storedPlan(folder, state), landed);
}
