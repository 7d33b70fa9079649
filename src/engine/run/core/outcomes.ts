// Turns what an effect returned into the events that follow from it.
import { unique } from '../../base/collections';
import { roundUSD } from '../../base/money';
import { formatCost } from '../../base/words';
import { describeEnd, interruptionOf, type JobOutcome, type JobStatus } from '../../jobs/job';
import type { Config } from '../../plan/config/config.generated';
import { capLeftUSD } from './budget';
import type { Carry, ErrorType, Event, EventOf, Finding, Reply, TaskEvent } from './events';
import { ASK_FOR_REPORT, askForFiles } from './messages';
import { taskBranch } from './names';
import { waitForNeeds } from './repair';
import type { RunState } from './state';
import { conflictingPaths, type Conflict, type Failure, type TaskState, type Work } from './task';

/** How a turn ended, in the fields that every event which ends a turn has. */
export interface Ending {
  actual_cost_usd: number | null;
  agent_ended_at?: string;
  reply?: Reply;
}

/** The rest of a long answer stays in the job's own log. */
const LONGEST_ANSWER = 4000;
/** The closing report, with the code fence that an agent may have put around it. */
const REPORT = /(```\w*\s*)?\{\s*"task_status"[^]*$/;

/** What the log keeps of a turn. Undefined if there is nothing to keep. */
function replyIn(status: JobStatus): Reply | undefined {
  const { session } = status;
  if (status.state !== 'ended') return session && { session };
  const { report, deniedTools } = status;
  const answer = status.answer?.replace(REPORT, '').trim().slice(-LONGEST_ANSWER) || undefined;
  const denied_tools = deniedTools.length > 0 ? deniedTools : undefined;
  return (report ?? answer ?? session ?? denied_tools)
    ? { report, answer, session, denied_tools }
    : undefined;
}

export const endingOf = (status: JobStatus): Ending => ({
  actual_cost_usd: status.costUSD,
  agent_ended_at: status.state === 'ended' ? status.endedAt : undefined,
  reply: replyIn(status),
});

export const failureEvent = (
  { task }: TaskState,
  { type, message, carry, job, checks, baseFails }: Failure,
  ending: Ending,
): EventOf<'task.failed'> => ({
  event: 'task.failed',
  task_id: task.id,
  error_type: type,
  error_message: message,
  ...ending,
  ...{ carry, job, checks, base_fails: baseFails },
});

export const conflictEvent = (
  { task }: TaskState,
  conflict: Conflict,
  report: string,
): EventOf<'task.merge_conflict'> => ({
  event: 'task.merge_conflict',
  task_id: task.id,
  conflicting_paths: conflictingPaths(conflict),
  index_stages: conflict.stages,
  porcelain: conflict.porcelain,
  conflict_report_path: report,
  onto_sha: conflict.onto,
  rejection: conflict.rejection,
});

/** Lets an automatic retry continue from what the task's worktree holds. */
export const fromWorktree = ({ started }: TaskState): Carry | undefined =>
  started ? { base_sha: started.base_sha, tip_sha: null } : undefined;

/** The events that end a turn. There are none if the agent is done, and its work is to be collected. */
export function afterTurn(
  state: RunState,
  task: TaskState,
  status: JobStatus,
  now: number,
): Event[] {
  const { config } = state.spec;
  const task_id = task.task.id;
  const ending = endingOf(status);
  const end = status.state === 'ended' ? status.end : null;
  const failure = failureIn(config, task, status);
  if (failure) {
    const timeout_ms = config.concurrency.perSubagentTimeoutMs;
    const timeout: Event[] =
      end?.kind === 'timeout'
        ? [{ event: 'task.timeout', task_id, timeout_ms, killed_signal: end.signal }]
        : [];
    return [...timeout, failureEvent(task, failure, ending)];
  }
  if (isLimit(end)) {
    const waits = task.turns.toReversed().findIndex(({ told }) => told.at(-1)?.cause !== 'limit');
    const until = limitEnd(end, waits, now);
    return [
      { event: 'task.waiting', task_id, reason: 'limit', message: end.message, until, ...ending },
    ];
  }
  if (end?.kind !== 'stopped') return unlessDone(state, task, ending);
  const cause = interruptionOf(status);
  const note: Event[] = cause
    ? [{ event: 'run.note', message: `Task ${task_id} was interrupted. ${cause}` }]
    : [];
  return [...note, interruption(task, status)];
}

export const interruption = ({ task }: TaskState, status: JobStatus): TaskEvent => ({
  event: 'task.interrupted',
  task_id: task.id,
  actual_cost_usd: status.costUSD,
  reply: replyIn(status),
});

function failureIn(config: Config, task: TaskState, status: JobStatus): Failure | null {
  const failure = (type: ErrorType, message: string, carry?: Carry): Failure => ({
    kind: 'failure',
    type,
    message,
    carry,
  });
  const cause = describeEnd('The agent', status, config.concurrency.perSubagentTimeoutMs);
  if (status.state !== 'ended') return failure('crash', cause);
  const { end, costUSD } = status;
  const overspent = (limit: string) =>
    failure(
      'budget_exceeded',
      `The agent spent ${formatCost(costUSD && costUSD + task.knownAttemptUSD)}, past ${limit}.`,
    );
  if (roundUSD(costUSD ?? 0) > capLeftUSD(config, task)) {
    return overspent(`perSubagentUSD of ${formatCost(config.budgets.perSubagentUSD ?? null)}`);
  }
  if (end.kind === 'over-cap' && end.capTokens) return failure('budget_exceeded', cause);
  if (end.kind === 'over-cap' || (end.kind === 'stopped' && task.overBudget))
    return overspent("what was left of the run's budget");
  if (end.kind === 'timeout') return failure('timeout', cause);
  if (end.kind !== 'failed' || isLimit(end)) return null;
  // An immediate retry cannot fix a login or a permission.
  const isTransient = end.cause === 'crash' || end.cause === 'api-error';
  return failure(
    end.cause === 'crash' ? 'crash' : 'other',
    end.message,
    isTransient ? fromWorktree(task) : undefined,
  );
}

/**
 * The events that follow a turn whose agent exited normally. There are none if the task is done.
 */
function unlessDone(run: RunState, state: TaskState, ending: Ending): Event[] {
  const { task, turns } = state;
  const { report, answer = '' } = ending.reply ?? {};
  const wait = (reason: 'question' | 'blocked', said: string): Event[] => {
    const message = said || 'The agent gave no reason. Its log may say more.';
    return [{ event: 'task.waiting', task_id: task.id, reason, message, ...ending }];
  };
  if (report?.needs?.length && report.task_status !== 'done') {
    const next = waitForNeeds(run, state, report.needs);
    if (typeof next !== 'string') return [{ ...next, ...ending }];
    return wait('blocked', [report.message ?? answer, next].filter(Boolean).join('\n'));
  }
  if (report)
    return report.task_status === 'done' ? [] : wait(report.task_status, report.message ?? answer);
  if (!task.mustReport) return [];
  if (turns.at(-1)?.told.at(-1)?.cause !== 'report') {
    return [
      { event: 'task.told', task_id: task.id, cause: 'report', message: ASK_FOR_REPORT, ...ending },
    ];
  }
  const said = [...new Set([turns.at(-2)?.reply?.answer, answer])].filter(Boolean).join('\n\n');
  const message = `The agent gave no closing report, though it was asked twice.${said && ` It said:\n${said}`}`;
  return wait(said.includes('?') ? 'question' : 'blocked', message);
}

/** Decides whether the work that was collected from a worktree completes its task. */
export function afterCollecting(run: string, task: TaskState, work: Work, ending: Ending): Event {
  const { base, tip, commits, changed, missing } = work;
  const task_id = task.task.id;
  const wasAsked = task.turns.some(({ told }) => told.some(({ cause }) => cause === 'files'));
  if (missing.length > 0 && ending.reply?.report && !wasAsked && !task.followUp) {
    return {
      event: 'task.told',
      task_id,
      cause: 'files',
      message: askForFiles(missing),
      ...ending,
    };
  }
  const denied = unique(ending.reply?.denied_tools ?? []).join(', ');
  if (changed.length === 0 && !mayChangeNothing(task, ending, denied)) {
    const hint = denied
      ? `These tools were denied to it: ${denied}.`
      : 'If the task is meant to change nothing, write `Files: None` in it.';
    const message = `The agent ended without changing any file that git tracks or could track. ${hint}`;
    const carry = { base_sha: base, tip_sha: null };
    return failureEvent(task, { kind: 'failure', type: 'no_commits', message, carry }, ending);
  }
  return {
    event: 'task.completed',
    task_id,
    base_sha: base,
    task_branch_tip_sha: tip,
    task_branch_name: taskBranch(run, task.task.slug),
    commit_shas: changed.length > 0 ? commits : [],
    has_merges: work.hasMerges,
    changed_files: changed,
    missing_files: missing,
    ...ending,
  };
}

function mayChangeNothing(
  { task, phase, resolving, followUp }: TaskState,
  { reply }: Ending,
  denied: string,
): boolean {
  // An empty change is allowed for accepted work, which a person has seen, after a rebase, which
  // may find the work already on the branch, and for a follow-up, which may need only an answer.
  if (phase.kind === 'accepted' || resolving || followUp || task.mayChangeNothing === 'yes')
    return true;
  if (task.writes.length === 0 && reply?.report) return true;
  return !denied && (task.mayChangeNothing === 'unless-denied' || task.isCheck === true);
}

type Verdict = Pick<EventOf<'task.reviewed'>, 'verdict' | 'message' | 'until'> & {
  findings?: Finding[];
};

/** The verdict of a review that has ended. `stated` is the one in the reviewer's answer, if any. */
export function verdictOf(
  { spec }: RunState,
  failures: number,
  status: JobStatus,
  stated: Verdict | undefined,
  now: number,
): Verdict {
  const failed = (message: string, until?: string): Verdict => ({
    verdict: 'failed',
    message,
    until,
  });
  const end = status.state === 'ended' ? status.end : null;
  const cause = interruptionOf(status);
  if (cause) return failed(cause);
  // A lost reviewer that cost money counts as a failure, or it could be paid for again without end.
  if (end ? end.kind === 'stopped' : status.costUSD === 0) return { verdict: 'stopped' };
  if (isLimit(end)) return failed(end.message, limitEnd(end, failures, now));
  if (end?.kind === 'succeeded')
    return stated ?? failed("The reviewer's answer holds no verdict that can be read.");
  return failed(describeEnd('The reviewer', status, spec.config.concurrency.perSubagentTimeoutMs));
}

type JobEnd = JobOutcome['end'];
type LimitEnd = JobEnd & { kind: 'failed'; cause: 'rate-limit' | 'usage-limit' };

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 600_000;
/** A limit that outlasts this many waits is left to a person. */
const MOST_WAITS = 8;

const isLimit = (end: JobEnd | null): end is LimitEnd =>
  end?.kind === 'failed' && (end.cause === 'rate-limit' || end.cause === 'usage-limit');

/** When to try again after this many waits in a row. Undefined if there is no way to tell. */
function limitEnd({ cause, resetsAt }: LimitEnd, waits: number, now: number) {
  const reset = Date.parse(resetsAt ?? '');
  if (waits >= MOST_WAITS || (!reset && cause === 'usage-limit')) return undefined;
  const backOff = now + Math.min(FIRST_WAIT_MS * 2 ** waits, LONGEST_WAIT_MS);
  // After the first wait, a reset time in the past has proved wrong, so the back-off is used
  // instead.
  return new Date(reset && (waits === 0 || reset > now) ? reset : backOff).toISOString();
}
