import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { applyEdits } from '../../base/text';
import { appendTask } from '../../plan/append-task';
import { readPlanFile } from '../../plan/disk/plan-file';
import { addDependency } from '../../plan/graph/edits';
import { parsePlan } from '../../plan/parse';
import { hasStarted, whyNotAmended } from '../core/commands';
import type { RunSpec, RunTask } from '../core/spec';
import type { RunState } from '../core/state';
import type { TaskState } from '../core/task';
import { findRun } from '../storage/runs';
import { nameKey } from '../view/observe';
import { planIdOf } from '../view/plan-edits';
import type { Proposal } from '../view/proposal';
import type { RunHandle, RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';
import { changeInRun, proposeAgain, whyVoid } from './propose';
import { steer } from './steer';

export interface AmendmentProposal {
  run: RunView;
  proposal: Proposal;
  /** A sentence for each change that would apply, and for each that comes too late. */
  changes: string[];
  ignored: string[];
}

/** How the plan or the config has changed since the run was approved. It changes nothing. */
export async function proposeAmendment(path: string, runId?: string): Promise<AmendmentProposal> {
  const stored = await findRun(path, runId);
  const { state, folder } = stored;
  if (!changeInRun(stored)) {
    throw new Refusal(`Neither the plan nor the config of run ${state.run} has changed.`);
  }
  const proposal = await proposeAgain(stored);
  const obstacle = whyNotAmended(state, proposal.spec);
  if (obstacle) throw new Refusal(obstacle);
  return { run: viewOfFolder(folder), proposal, ...differences(state, proposal.spec) };
}

/**
 * Writes the run's proposed tasks into its plan, and returns their names. They run only once that
 * change has been approved as an amendment.
 */
export async function addProposedTasks(path: string, runId?: string): Promise<string[]> {
  const { folder, state } = await findRun(path, runId);
  const { planFile, mode } = state.spec;
  const { proposedTasks } = viewOfFolder(folder);
  if (proposedTasks.length === 0) throw new Refusal(`Run ${state.run} has no proposed tasks.`);
  let text = readPlanFile(planFile);
  const parse = () => parsePlan(text);
  // An earlier call may have added some, without the amendment being approved.
  const present = new Set(parse().tasks.map(({ name }) => nameKey(name)));
  for (const task of proposedTasks.filter(({ name }) => !present.has(nameKey(name)))) {
    const added = appendTask(text, task);
    if (!added)
      throw new Refusal(
        `Planloom cannot add a task to a plan in this format. Add "${task.name}" to ${planFile} yourself, and amend the run.`,
      );
    text = added.text;
    const from = state.tasks.get(task.from ?? '');
    // In any other mode a task follows those before it, and a depends_on line would change the mode.
    if (mode === 'graph' && from)
      text = applyEdits(text, addDependency(parse(), added.id, planIdOf(from)));
  }
  writeFileSync(planFile, text);
  return proposedTasks.map(({ name }) => name);
}

/**
 * Applies an amendment, which calling this approves. Returns a handle if the run had to be resumed.
 */
export async function amendRun({ run, proposal }: AmendmentProposal): Promise<RunHandle | null> {
  const reason = await whyVoid(proposal);
  if (reason) throw new Refusal(`${reason} Amend again to approve it.`);
  const planCopy = `plan-${proposal.hash.slice(0, 8)}.md`;
  writeFileSync(join(run.folder, planCopy), proposal.planText, { flush: true });
  return steer(run.spec.checkout, run.run, [{ kind: 'amend', spec: proposal.spec, planCopy }]);
}

function differences({ tasks, spec }: RunState, next: RunSpec) {
  const [changes, ignored]: [string[], string[]] = [[], []];
  for (const task of next.tasks) {
    const old = tasks.get(task.id);
    if (task.planId && task.planId !== old?.task.planId)
      changes.push(`The plan's task ${task.planId}, ${task.name}, is Task ${task.id} in this run.`);
    const say = (change: string | null) => (change ? [`Task ${task.id} ${change}.`] : []);
    if (!old || !hasStarted(old)) {
      changes.push(...say(old ? changeIn(old.task, task) : `is new: ${task.name}`));
      continue;
    }
    // A task's dependencies, checks and `lands_with` can still change until it has landed.
    const { needs, checks, landsWith } = task;
    const applied = old.landedWork ? old.task : { ...old.task, needs, checks, landsWith };
    const late = changeIn(applied, task);
    changes.push(...say(changeIn(old.task, applied)));
    if (late) ignored.push(`Task ${task.id} ${late}, but it has started.${wayOn(old, task)}`);
  }
  const kept = new Set(next.tasks.map(({ id }) => id));
  for (const id of tasks.keys()) if (!kept.has(id)) changes.push(`Task ${id} is removed.`);
  const [before, after] = [settingsOf(spec.config), settingsOf(next.config)];
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const [was = 'unset', now = 'unset'] = [before.get(key), after.get(key)];
    if (was !== now) changes.push(`${key} was ${was}, and is now ${now}.`);
  }
  if (JSON.stringify(spec.push) !== JSON.stringify(next.push))
    changes.push('What is pushed changes.');
  if (changes.length + ignored.length === 0)
    changes.push('Only the text around the tasks changes.');
  return { changes, ignored };
}

/** What the user can do about an edit that comes too late for a task that has started. */
function wayOn({ task: old, phase }: TaskState, task: RunTask): string {
  const ways = [
    old.textHash !== task.textHash && old.agent === task.agent && 'Tell its agent what changed.',
    old.textHash !== task.textHash && phase.kind !== 'landed' && 'A retry takes the new text.',
    old.done !== task.done &&
      task.done &&
      phase.kind !== 'landed' &&
      'Skip it, if it is not wanted.',
  ];
  return ways.map((way) => (way ? ` ${way}` : '')).join('');
}

function changeIn(old: RunTask, task: RunTask): string | null {
  const needsOf = ({ needs }: RunTask) => needs.map(({ id }) => id).join(', ') || 'nothing';
  const checksOf = ({ checks = [] }: RunTask) => checks.map((line) => `\`${line}\``).join(' and ');
  const changes = [
    old.textHash !== task.textHash && 'is rewritten',
    old.done !== task.done && (task.done ? 'is ticked as done' : 'is no longer ticked'),
    old.agent !== task.agent && `goes to ${task.agent}`,
    needsOf(old) !== needsOf(task) && `needs ${needsOf(task)}`,
    checksOf(old) !== checksOf(task) &&
      (checksOf(task) ? `must pass ${checksOf(task)}` : 'loses its own check'),
    old.landsWith?.id !== task.landsWith?.id &&
      (task.landsWith ? `lands with Task ${task.landsWith.id}` : 'lands alone'),
  ];
  return changes.filter(Boolean).join(', and ') || null;
}

/** Each value by its dotted key. */
function settingsOf(value: unknown, path: string[] = []): Map<string, string> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    return new Map([[path.join('.'), JSON.stringify(value)]]);
  }
  return new Map(
    Object.entries(value).flatMap(([key, inner]) => [...settingsOf(inner, [...path, key])]),
  );
}
