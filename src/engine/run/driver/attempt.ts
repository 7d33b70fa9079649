import { buildPrompt } from '../../agents/prompt';
import { formatCost, formatDuration } from '../../base/format';
import type { JobProgress, JobStatus } from '../../jobs/job';
import {
  asTaskFailure,
  carryOn,
  failed,
  failureEvent,
  requireRoom,
  Stopped,
  TaskFailure,
} from '../context/failure';
import { follow, launch, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { passesCap, supervisorCapUSD } from '../core/budget';
import { taskBranch } from '../core/names';
import { needsOf, type TaskState } from '../core/state';
import { agentJob } from '../storage/paths';
import { complete } from '../worktrees/complete';
import type { Worktrees } from '../worktrees/worktrees';

type OnProgress = (progress: JobProgress) => void;

/** Takes a task from its start to its agent's launch. False when it did not get that far. */
export async function startTask(run: Run, worktrees: Worktrees, task: TaskState, slot: number) {
  const { id, slug, estimateUSD } = task.task;
  const { folder, base } = worktrees.startFor(task);
  run.record({
    event: 'task.started',
    task_id: id,
    worktree_path: folder,
    branch: taskBranch(run.id, slug),
    base_sha: base,
    preflight_cost_estimate_usd: estimateUSD,
    slot,
  });
  const site = { task, slot, cwd: folder };
  try {
    await worktrees.of(task).open(site);
    await launchAgent(run, site);
    return true;
  } catch (error) {
    if (error instanceof Stopped)
      run.record({ event: 'task.reset', task_id: id, reason: 'unstarted' });
    else run.record(failed(run, task, asTaskFailure(error, 'isolation_failed'), { costUSD: 0 }));
    return false;
  }
}

function launchAgent(run: Run, site: JobSite): Promise<void> {
  const { state, config } = run;
  const { task, lastFailure } = site.task;
  const sharedWorktree = task.isolation === 'in-process';
  const prompt = buildPrompt({
    planText: run.planText,
    shared: state.spec.shared,
    task,
    scope: state.spec.workstreams.find(({ id }) => id === task.workstream)?.scope ?? null,
    landed: needsOf(state, site.task).map((need) => ({
      id: need.task.id,
      name: need.task.name,
      files: need.completed?.changed_files ?? [],
    })),
    sharedWorktree,
    failure: lastFailure?.message,
  });
  return launch(run, site, {
    folder: agentJob(run.folder, site.task),
    capUSD: supervisorCapUSD(state),
    work: {
      kind: 'agent',
      agent: task.agent,
      settings: config.planloom.agents[task.agent] ?? {},
      prompt,
      role: task.role,
      scripts: task.scripts,
      writes: task.writes,
      access: sharedWorktree ? 'no-git' : 'edit',
    },
  });
}

/** Follows a task's agent to its end, and records what came of it. */
export async function followAgent(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  onProgress: OnProgress,
): Promise<void> {
  const task_id = task.task.id;
  const status = await follow(run, agentJob(run.folder, task), onProgress);
  onProgress(status);
  await run.includedFiles();
  // A supervisor that had no room to record the end leaves the task interrupted, not failed.
  if (status.state === 'lost') requireRoom(run);
  const failure = failureIn(run, task, status);
  if (status.state === 'ended' && status.end.kind === 'timeout') {
    const timeout_ms = run.config.concurrency.perSubagentTimeoutMs;
    run.record({ event: 'task.timeout', task_id, timeout_ms, killed_signal: status.end.signal });
  }
  if (failure) {
    run.record(failureEvent(run, task, failure, status));
    requireRoom(run);
  } else if (status.state === 'ended' && status.end.kind === 'succeeded') {
    await complete(run, task, status, () => worktrees.of(task).collect(task));
  } else run.record({ event: 'task.interrupted', task_id, actual_cost_usd: status.costUSD });
}

function failureIn({ config }: Run, task: TaskState, status: JobStatus): TaskFailure | null {
  if (status.state !== 'ended') return new TaskFailure('crash', "The agent's supervisor died.");
  const { end, costUSD } = status;
  const overspent = (limit: string) =>
    new TaskFailure('budget_exceeded', `The agent spent ${formatCost(costUSD)}, past ${limit}.`);
  if (passesCap(config, costUSD)) {
    return overspent(`perSubagentUSD of ${formatCost(config.budgets.perSubagentUSD ?? null)}`);
  }
  if (end.kind === 'over-cap' || (end.kind === 'stopped' && task.overBudget)) {
    return overspent("what was left of the run's budget");
  }
  if (end.kind === 'timeout') {
    const limit = formatDuration(config.concurrency.perSubagentTimeoutMs);
    return new TaskFailure(
      'timeout',
      `The agent was stopped after ${limit} (perSubagentTimeoutMs).`,
    );
  }
  if (end.kind !== 'failed') return null;
  // Another attempt at once cannot mend a login, a usage limit or a permission.
  const passing = end.cause === 'crash' || end.cause === 'api-error';
  const type = end.cause === 'crash' ? 'crash' : 'other';
  return new TaskFailure(type, end.message, passing ? carryOn(task) : {});
}
