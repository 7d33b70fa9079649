// Starts the jobs that have an agent: a task's turn, its review, and the final review.
import { launch, type JobSite } from '../context/jobs';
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

/** The reviewer gets a worktree of its own, so that nothing that it writes can land. */
export async function launchReview(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  limits: Launch,
  signal: AbortSignal,
): Promise<void> {
  const work = workOf(task);
  if (!work) throw new Error(`Task ${task.task.id} has nothing to review.`);
  const cwd = reviewWorktree(run.state, task);
  const [prompt] = await Promise.all([
    reviewPrompt(run, task, work),
    worktrees.reviews.open(cwd, work.tip),
  ]);
  const site = { owner: task.task, cwd, signal };
  await launchReviewer(run, site, { ...limits, folder: reviewJob(run.folder, task), prompt });
}

/** The final reviewer reads the whole result, in a worktree of its own. It belongs to no task. */
export async function launchFinalReview(
  run: Run,
  worktrees: Worktrees,
  limits: Launch,
  signal: AbortSignal,
): Promise<void> {
  const { state } = run;
  const cwd = finalReviewWorktree(state);
  const [prompt] = await Promise.all([
    finalReviewPrompt(run),
    worktrees.reviews.open(cwd, state.tipSha),
  ]);
  const site = { owner: { id: '', slug: '_final', writes: [] }, cwd, signal };
  await launchReviewer(run, site, { ...limits, folder: finalReviewJob(run.folder, state), prompt });
}

function launchReviewer(
  run: Run,
  site: Omit<JobSite, 'slot'>,
  { slot, capUSD, folder, prompt }: Launch & { folder: string; prompt: string },
): Promise<void> {
  const { review, agents } = run.config.planloom;
  if (!review) throw new Error('The run has no reviewer.');
  const { agent } = review;
  const reviewerSite = { ...site, slot: firstSlots(run.state.spec).review + slot };
  return launch(run, reviewerSite, {
    folder,
    capUSD,
    work: {
      kind: 'agent',
      ...{ agent, settings: agents[agent] ?? {}, prompt, readable: planDocuments(run) },
      ...{ role: null, scripts: [], writes: [], access: 'read-only' },
    },
  });
}
