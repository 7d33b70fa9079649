import { formatCost, formatDuration } from '../../base/format';
import type { JobProgress, JobStatus } from '../../jobs/job';
import type { Config } from '../../plan/config/config';
import { asTaskFailure, carryOn, failureEvent, Stopped, TaskFailure } from '../context/failure';
import { passesCap, supervisorCapUSD } from '../core/budget';
import { taskBranch } from '../core/names';
import type { TaskState } from '../core/state';
import type { Effects } from './effects';

/** Takes a task from its start to its agent's launch. False when it did not get that far. */
export async function startTask(effects: Effects, task: TaskState, slot: number) {
  const { id, slug, estimateUSD } = task.task;
  const { folder, base } = effects.startFor(task);
  effects.record({
    event: 'task.started',
    task_id: id,
    worktree_path: folder,
    branch: taskBranch(effects.state.run, slug),
    base_sha: base,
    preflight_cost_estimate_usd: estimateUSD,
    slot,
  });
  const site = { task, slot, cwd: folder };
  try {
    await effects.openWorktree(site);
    await effects.launchAgent(site, supervisorCapUSD(effects.state));
    return true;
  } catch (error) {
    if (error instanceof Stopped) {
      effects.record({ event: 'task.reset', task_id: id, reason: 'unstarted' });
    } else {
      const failure = asTaskFailure(error, 'isolation_failed');
      requireRoom(effects);
      effects.record(
        failureEvent(task, failure, { costUSD: 0 }, (text) => effects.hideSecrets(text)),
      );
    }
    return false;
  }
}

/** Follows a task's agent to its end, and records what came of it. */
export async function followAgent(
  effects: Effects,
  task: TaskState,
  onProgress: (progress: JobProgress) => void,
): Promise<void> {
  const { config } = effects.state.spec;
  const task_id = task.task.id;
  const status = await effects.followAgent(task, onProgress);
  onProgress(status);
  // A supervisor that had no room to record the end leaves the task interrupted, not failed.
  if (status.state === 'lost') requireRoom(effects);
  const failure = failureIn(config, task, status);
  if (status.state === 'ended' && status.end.kind === 'timeout') {
    const timeout_ms = config.concurrency.perSubagentTimeoutMs;
    effects.record({
      event: 'task.timeout',
      task_id,
      timeout_ms,
      killed_signal: status.end.signal,
    });
  }
  if (failure) {
    effects.record(failureEvent(task, failure, status, (text) => effects.hideSecrets(text)));
    requireRoom(effects);
  } else if (status.state === 'ended' && status.end.kind === 'succeeded') {
    await effects.complete(task, status);
  } else effects.record({ event: 'task.interrupted', task_id, actual_cost_usd: status.costUSD });
}

function requireRoom(effects: Effects): void {
  const problem = effects.fullDisk();
  if (problem) throw new Error(problem);
}

function failureIn(config: Config, task: TaskState, status: JobStatus): TaskFailure | null {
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
