// Records a run's progress in its plan: on the branch when it succeeds, and again at each merge.

import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tasksLabel } from '../../base/words';
import { readBlob, writeBlob } from '../../git/changes';
import type { Git } from '../../git/git';
import { transplant } from '../../git/transplant';
import { commitTree, overlay } from '../../git/trees';
import { extendedIn, idsIn, progressFile, withProgressOf } from '../../plan/tick';
import type { Run } from '../context/run';
import type { Move } from '../core/events';
import type { RunState } from '../core/state';
import { rewrittenText, type TaskState } from '../core/task';
import { hasEverLanded, planIdOf } from '../view/plan-edits';
import { ensureBranch } from './branch';

/** An amendment rewrote the task after it had started, and no work has landed for the new text. */
const isRewritten = (task: TaskState) => ![null, task.landedFor].includes(rewrittenText(task));

/** The user removed the task's commits from the base, and a later merge has followed that. */
const isRemoved = ({ mergedSha }: RunState, { landed, landedWork }: TaskState) =>
  mergedSha !== null && landed.length === 0 && Boolean(landedWork?.commits.length);

const tasksToTick = (state: RunState) =>
  [...state.tasks.values()].filter(
    (task) => hasEverLanded(task) && !isRewritten(task) && !isRemoved(state, task),
  );

/**
 * The update that ticks `text`, a version of the plan, except where it asks for more than was done.
 * In a merge, `onto` is the base branch's commit.
 */
async function progressIn(run: Run, path: string, text: string, onto?: string) {
  const { state, planText } = run;
  const tasks = tasksToTick(state);
  const byAgents: string[] = [];
  for (const { landedFiles, landedWork } of text === planText ? [] : tasks) {
    const plan = landedWork && landedFiles.includes(path) && (await planAt(run, landedWork.tip));
    if (plan) byAgents.push(plan.text);
  }
  const extended = new Set(extendedIn(text, planText, byAgents));
  const isExtended = (task: TaskState) => extended.has(planIdOf(task));
  noteUnticked(
    run,
    tasks.filter(isExtended),
    'The plan has text there that this run was not given. Tick it yourself if that needs no work.',
  );
  // The branch's ticks were for the earlier text, but git may have merged them into the new one.
  const isOutdated = extended.size > 0 || [...state.tasks.values()].some(isRewritten);
  const base = onto && isOutdated ? await planAt(run, onto) : null;
  const reset = base ? withProgressOf(base.text, text) : text;
  const finished = tasks.filter((task) => !isExtended(task)).map(planIdOf);
  const progress = progressFile(path, planText, reset, finished) ?? { path, text: reset };
  return progress.text === text ? null : progress;
}

function noteUnticked(run: Run, tasks: TaskState[], why: string): void {
  if (tasks.length > 0)
    run.note(`Not ticked: ${tasksLabel(tasks.map(({ task }) => task.id))}. ${why}`);
}

/** The plan as a commit holds it. Null if it is not there as a text file. */
async function planAt({ git, state }: Run, commit: string) {
  const { planPath: path } = state.spec;
  if (!path) return null;
  const entry = await git.run(['ls-tree', commit, '--', `:(literal)${path}`]);
  const [mode = '', , sha = ''] = entry.split(/\s/);
  const content = mode.startsWith('100') && (await readBlob(git, sha));
  return content && isUtf8(content) ? { path, mode, text: content.toString() } : null;
}

type StoredPlan = Awaited<ReturnType<typeof planAt>>;

async function commitTicks(run: Run, tip: string, plan: StoredPlan, onto?: string) {
  const { git } = run;
  const progress = plan && (await progressIn(run, plan.path, plan.text, onto));
  if (!plan || !progress) return tip;
  const { path, text } = progress;
  // If a task has already written the progress file beside the plan, its fuller version is kept.
  if (path !== plan.path && (await git.run(['ls-tree', tip, '--', `:(literal)${path}`])))
    return tip;
  const [sha, author] = await Promise.all([
    writeBlob(git, Buffer.from(text)),
    git.run(['var', 'GIT_AUTHOR_IDENT']),
  ]);
  const changes = [{ path, mode: plan.mode, sha }];
  const message = 'Tick the landed steps in the plan\n';
  return (
    (await transplant(run.repository, tip, [{ author, message, changes }]))?.[0] ??
    (await commitTree(git, { tree: await overlay(git, tip, changes), parents: [tip], message }))
  );
}

/** `tip`, with one more commit if a landed task is not ticked there yet. No branch moves. */
export const withTicks = async (run: Run, tip: string, onto?: string) =>
  commitTicks(run, tip, await planAt(run, tip), onto);

/** The last step of a successful run: the move that ticks the landed tasks on its branch. */
export async function tickPlan(run: Run): Promise<Move | null> {
  if (!run.state.spec.planPath) return null;
  const tip = await ensureBranch(run);
  const plan = await planAt(run, tip);
  if (plan) explainMissingTicks(run, plan.text);
  const commit = await commitTicks(run, tip, plan);
  const then = { event: 'run.plan_ticked', feature_branch_sha: commit } as const;
  return commit === tip ? null : { from_sha: tip, to_sha: commit, then };
}

function explainMissingTicks(run: Run, text: string): void {
  const { state, planText } = run;
  noteUnticked(
    run,
    [...state.tasks.values()].filter((task) => hasEverLanded(task) && isRewritten(task)),
    'The plan was edited there after the agent had started, so what landed follows the earlier text.',
  );
  if (text === planText) return;
  const [approved, onBranch] = [idsIn(planText, planText), idsIn(text, planText)];
  noteUnticked(
    run,
    tasksToTick(state).filter((t) => approved.has(planIdOf(t)) && !onBranch.has(planIdOf(t))),
    "The branch has another version of the plan. `planloom runs merge` ticks the base branch's version.",
  );
}

/** After a merge, ticks a checkout's plan that has uncommitted edits, which git has left as it was. */
export async function tickInCheckout(run: Run, checkout: string, tip: string): Promise<void> {
  const plan = await planAt(run, tip);
  const file = plan && join(checkout, plan.path);
  const content = file && existsSync(file) && readFileSync(file);
  if (!content || !isUtf8(content)) return;
  const progress = await progressIn(run, plan.path, content.toString());
  if (progress?.path === plan.path) writeFileSync(file, progress.text);
}

/** Whether two blobs of a plan differ only in their progress marks. */
export async function onlyTicks(git: Git, from: string, to: string): Promise<boolean> {
  const [before, after] = [String(await readBlob(git, from)), String(await readBlob(git, to))];
  return withProgressOf(before, after) === before;
}
