import { roundUSD } from '../../base/money';
import { formatCost, formatDuration, formatTokens } from '../../base/words';
import type { JobOutcome, JobStatus } from '../../jobs/job';
import type { Config } from '../../plan/config/config';
import { asTaskFailure, carryOn, failureEvent, Stopped, TaskFailure } from '../context/failure';
import type { Action } from '../core/activity';
import { capLeftUSD, supervisorCapUSD } from '../core/budget';
import type { Ending } from '../core/completion';
import type { Event } from '../core/events';
import { ASK_FOR_REPORT } from '../core/messages';
import { taskBranch } from '../core/names';
import { sessionToContinue } from '../core/starts';
import type { TaskState } from '../core/state';
import { replyIn } from '../view/reply';
import { requireRoom, type Effects, type OnProgress } from './effects';
import { isLimit, limitEnd } from './limits';

/** Takes a turn from its start to its agent's launch. False when it did not get that far. */
export async function startTurn(
  effects: Effects,
  { task, slot, early }: Action & { kind: 'start' },
  signal: AbortSignal,
): Promise<boolean> {
  const { state } = effects;
  const { id, slug } = task.task;
  const { folder, base } = effects.startFor(task, early?.sha);
  effects.record({
    event: 'task.started',
    task_id: id,
    worktree_path: folder,
    branch: taskBranch(state.run, slug),
    base_sha: base,
    preflight_cost_estimate_usd: task.reservation?.usd ?? 0,
    slot,
    early_on: early?.tasks,
    session_from: sessionToContinue(state, task),
  });
  const site = { task, slot, cwd: folder, signal };
  try {
    await effects.openWorktree(site);
    await effects.launchTurn(site, supervisorCapUSD(state, task));
    return true;
  } catch (error) {
    if (error instanceof Stopped) {
      effects.record({ event: 'task.reset', task_id: id, reason: 'unstarted' });
    } else {
      const failure = asTaskFailure(error, 'isolation_failed');
      requireRoom(effects);
      fail(effects, task, failure, { actual_cost_usd: 0 });
    }
    return false;
  }
}

/** Follows a turn to its end, and records what came of it. */
export async function followTurn(
  effects: Effects,
  task: TaskState,
  signal: AbortSignal,
  onProgress: OnProgress,
): Promise<void> {
  const task_id = task.task.id;
  const status = await effects.follow(task, signal, onProgress);
  onProgress(status);
  const { config } = effects.state.spec;
  const reply = replyIn(status);
  if (status.state !== 'ended') {
    // A supervisor that had no room to record the end leaves the task interrupted, not failed.
    requireRoom(effects);
    const failure = new TaskFailure('crash', "The agent's supervisor died.");
    return fail(effects, task, failure, { actual_cost_usd: status.costUSD, reply });
  }
  const { end, costUSD, endedAt } = status;
  const ending = { actual_cost_usd: costUSD, agent_ended_at: endedAt, reply };
  if (end.kind === 'timeout') {
    const timeout_ms = config.concurrency.perSubagentTimeoutMs;
    effects.record({ event: 'task.timeout', task_id, timeout_ms, killed_signal: end.signal });
  }
  const failure = failureIn(config, task, status);
  if (failure) {
    fail(effects, task, failure, ending);
    requireRoom(effects);
  } else if (isLimit(end)) {
    const before = task.turns.toReversed().findIndex(({ told }) => told.at(-1)?.cause !== 'limit');
    const until = limitEnd(end, before, effects.now());
    effects.record({
      event: 'task.waiting',
      task_id,
      reason: 'limit',
      message: end.message,
      until,
      ...ending,
    });
  } else if (end.kind === 'stopped') {
    if (status.interruption) {
      const message = `Task ${task_id} was interrupted. ${status.interruption}`;
      effects.record({ event: 'run.note', message });
    }
    effects.record({ event: 'task.interrupted', task_id, actual_cost_usd: costUSD, reply });
  } else {
    const event = unlessDone(task, ending);
    if (event) effects.record(event);
    else await effects.complete(task, ending);
  }
}

const fail = (effects: Effects, task: TaskState, failure: TaskFailure, ending: Ending) =>
  effects.record(failureEvent(task, failure, ending, (text) => effects.hideSecrets(text)));

/** What follows a turn whose agent ended well, but did not say that the task is done. */
function unlessDone({ task, turns }: TaskState, ending: Ending): Event | null {
  const { report, answer = '' } = ending.reply ?? {};
  const wait = (reason: 'question' | 'blocked', message: string): Event => ({
    event: 'task.waiting',
    task_id: task.id,
    reason,
    message: message || 'The agent gave no reason. Its log may say more.',
    ...ending,
  });
  if (report)
    return report.task_status === 'done'
      ? null
      : wait(report.task_status, report.message ?? answer);
  if (!task.mustReport) return null;
  if (turns.at(-1)?.told.at(-1)?.cause !== 'report') {
    return {
      event: 'task.told',
      task_id: task.id,
      cause: 'report',
      message: ASK_FOR_REPORT,
      ...ending,
    };
  }
  const said = [...new Set([turns.at(-2)?.reply?.answer, answer])].filter(Boolean).join('\n\n');
  const message = `The agent gave no closing report, though it was asked twice.${said && ` It said:\n${said}`}`;
  return wait(said.includes('?') ? 'question' : 'blocked', message);
}

function failureIn(config: Config, task: TaskState, { end, costUSD }: JobOutcome & JobStatus) {
  const overspent = (limit: string) => {
    const spent = formatCost(costUSD && costUSD + task.knownAttemptUSD);
    return new TaskFailure('budget_exceeded', `The agent spent ${spent}, past ${limit}.`);
  };
  if (roundUSD(costUSD ?? 0) > capLeftUSD(config, task)) {
    return overspent(`perSubagentUSD of ${formatCost(config.budgets.perSubagentUSD ?? null)}`);
  }
  if (end.kind === 'over-cap' && end.capTokens) {
    return new TaskFailure(
      'budget_exceeded',
      `The agent passed its capTokens of ${formatTokens(end.capTokens)}.`,
    );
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
  if (end.kind !== 'failed' || isLimit(end)) return null;
  // Another turn at once cannot mend a login or a permission.
  const mayPass = end.cause === 'crash' || end.cause === 'api-error';
  const type = end.cause === 'crash' ? 'crash' : 'other';
  return new TaskFailure(type, end.message, mayPass ? carryOn(task) : {});
}
