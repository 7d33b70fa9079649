// Starts the jobs that have an agent: a task's turn, its review, and the final review.
import { launch } from '../context/jobs';
import type { Run } from '../context/run';
import { firstSlots } from '../core/spec';
import { workOf, type TaskState } from '../core/task';
import {
  agentJob,
  finalReviewJob,
  finalReviewWorktree,
  reviewJob,
  reviewWorktree,
  sharedWorktree,
} from '../storage/paths';
import { startOf } from '../worktrees/task-worktree';
import type { Worktrees } from '../worktrees/worktrees';
import { finalReviewPrompt, planDocuments, reviewPrompt, scopeOf, turnPrompts } from './briefing';
import type { Launch } from './effects';

export async function launchTurn(
  run: Run,
  state: TaskState,
  { slot, capUSD }: Launch,
  signal: AbortSignal,
): Promise<void> {
  const site = { owner: state.task, slot, cwd: startOf(state).folder, signal };
  const { task, turns, starts } = state;
  // A token cap applies to one attempt, so the count restarts even if the session continues.
  const session = state.session && { ...state.session, ...(starts === 1 && { tokens: 0 }) };
  const isShared = site.cwd === sharedWorktree(run.state);
  const { prompt, message } = turnPrompts(run, state, isShared);
  return launch(run, site, {
    folder: agentJob(run.folder, state),
    capUSD,
    env: { PLANLOOM_TURN: String(turns.length) },
    work: {
      kind: 'agent',
      agent: task.agent,
      settings: run.config.planloom.agents[task.agent] ?? {},
      prompt,
      resume: session ? { session, message } : undefined,
      readable: planDocuments(run),
      role: task.role,
      scripts: task.scripts,
      writes: task.writes,
      scope: (isShared && scopeOf(run.state, state)) || undefined,
      access: isShared ? 'no-git' : 'edit',
    },
  });
}

/**
 * Starts a task's review or, with no task, the final one. The reviewer gets a worktree of its own, so
 * that nothing that it writes can land.
 */
export async function launchReview(
  run: Run,
  worktrees: Worktrees,
  task: TaskState | null,
  { slot, capUSD }: Launch,
  signal: AbortSignal,
): Promise<void> {
  const { state, folder } = run;
  const { review, agents } = run.config.planloom;
  if (!review) throw new Error('The run has no reviewer.');
  const work = task && workOf(task);
  if (task && !work) throw new Error(`Task ${task.task.id} has nothing to review.`);
  const cwd = task ? reviewWorktree(state, task) : finalReviewWorktree(state);
  const [prompt] = await Promise.all([
    task && work ? reviewPrompt(run, task, work) : finalReviewPrompt(run),
    worktrees.reviews.open(cwd, work?.tip ?? state.tipSha),
  ]);
  const { agent } = review;
  const owner = task?.task ?? { id: '', slug: '_final', writes: [] };
  const site = { owner, slot: firstSlots(state.spec).review + slot, cwd, signal };
  return launch(run, site, {
    folder: task ? reviewJob(folder, task) : finalReviewJob(folder, state),
    capUSD,
    work: {
      kind: 'agent',
      ...{ agent, settings: agents[agent] ?? {}, prompt, readable: planDocuments(run) },
      ...{ role: null, scripts: [], writes: [], access: 'read-only' },
    },
  });
}
