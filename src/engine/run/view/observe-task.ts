import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { totalUSD } from '../../base/money';
import { listOf } from '../../base/words';
import type { JobProgress } from '../../jobs/job';
import { jobLog, readRecord, wasLaunched } from '../../jobs/records';
import { readContainer } from '../../jobs/runners/container';
import { readJob } from '../../jobs/watch';
import { HUMAN } from '../../plan/graph/graph-task';
import { covers } from '../../plan/paths';
import type { Fate } from '../core/resume';
import { usesContainers } from '../core/runner';
import { hasLanded, taskIn, type RunState, type TaskState } from '../core/state';
import { whyRefusedTo } from '../core/steering';
import { concernsOf, costOf, deniedToolsOf, hasJob, lastReport } from '../core/task-state';
import { agentJob, conflictReport, jobsFolder, ownWorktree, runningJob } from '../storage/paths';
import { replyIn } from './reply';
import type { TaskView } from './run-view';

export interface Engine {
  /** Whether some process is driving the run. */
  live: boolean;
  /** What that process knows, when it is this one. */
  progress?: Map<string, JobProgress>;
  commands?: Map<string, string>;
}

/** What became of a task that the log last saw running, now that no engine follows it. */
export function fateOf(folder: string, task: TaskState): Fate {
  const job = agentJob(folder, task);
  if (!wasLaunched(job)) return { kind: 'unstarted' };
  const status = readJob(job);
  const cutShort =
    status.state === 'lost' || (status.state === 'ended' && status.end.kind === 'stopped');
  return cutShort
    ? { kind: 'interrupted', costUSD: status.costUSD, reply: replyIn(status) }
    : { kind: 'adoptable' };
}

const COMMANDS = ['tell', 'accept', 'retry', 'stop', 'skip'] as const;

export function observeTask(
  folder: string,
  state: RunState,
  task: TaskState,
  engine: Engine,
): TaskView {
  const { id, name, workstream, agent, needs } = task.task;
  const { started, completed, failure, review } = task;
  const job = runningJob(folder, task);
  const orphaned = task.status === 'running' && (!engine.live || state.outcome !== null);
  const fate = orphaned ? fateOf(folder, task).kind : 'adoptable';
  const status = (
    { adoptable: task.status, unstarted: 'pending', interrupted: 'interrupted' } as const
  )[fate];
  const progress = hasJob(task)
    ? (engine.progress?.get(id) ?? (existsSync(job) ? readJob(job) : null))
    : null;
  const unlogged = orphaned && fate === 'adoptable' ? readJob(job) : null;
  const waitsForResume = unlogged?.state === 'ended';
  const worktrees =
    status === 'merged' || task.attempt === 0
      ? []
      : [ownWorktree(state, task), started?.worktree_path];
  const logIn = (job: string) => (task.attempt > 0 && existsSync(jobLog(job)) ? jobLog(job) : null);
  const agentLog = logIn(agentJob(folder, task));
  const reviewing = review.state === 'running';
  const activity = progress?.activity ?? null;
  const costUSD = totalUSD([costOf(task), progress ? progress.costUSD : 0]);
  return {
    id,
    name,
    workstream,
    agent,
    state: status,
    errorType: failure?.type ?? null,
    error:
      failure?.message ??
      (task.conflict?.rejection
        ? `The conflict is not resolved: ${task.conflict.rejection}.`
        : null),
    waitingFor: needs.filter((need) => !hasLanded(taskIn(state, need.id))),
    overBudget: task.overBudget,
    attempt: task.attempt,
    branch: started?.branch ?? null,
    worktree: worktrees.find((path) => path && existsSync(path)) ?? null,
    baseSha: completed?.base_sha ?? started?.base_sha ?? null,
    tipSha: completed?.task_branch_tip_sha ?? null,
    commits: status === 'merged' ? task.landed : (completed?.commit_shas ?? task.landed),
    startedAt: task.startedAt,
    endedAt: waitsForResume ? unlogged.endedAt : task.endedAt,
    costUSD,
    activity: waitsForResume
      ? 'Its agent has ended. Resume the run.'
      : reviewing
        ? `In review${activity ? `: ${activity}` : ''}`
        : (engine.commands?.get(id) ?? activity),
    log: failure?.job ? logIn(join(jobsFolder(folder), failure.job)) : agentLog,
    agentLog,
    conflictReport: status === 'conflict' ? conflictReport(folder, task) : null,
    conflictingPaths: (status === 'conflict' && task.conflict?.conflicting_paths) || [],
    session: (!reviewing && progress?.session) || task.session || null,
    reviewing,
    commands: COMMANDS.filter((kind) => !whyRefusedTo(state, { ...task, status }, kind)),
    spans: task.spans.map((span) => ({ ...span })),
    wastedUSD: task.earlyOn.size > 0 && task.leftOut ? costUSD : task.wastedUSD,
    ...placeOf(usesContainers(state.spec.config) ? agentJob(folder, task) : null),
    ...filesOf(task),
    ...conversationOf(task),
  };
}

function placeOf(job: string | null) {
  const remote = job ? readRecord(job, 'remote') : undefined;
  const container = remote && readContainer(remote.container);
  return { node: remote?.node ?? null, container: container?.placement ? container.name : null };
}

function filesOf({ task, completed, landedFiles }: TaskState) {
  const changed = unique([...landedFiles, ...(completed?.changed_files ?? [])]);
  return {
    noChanges: completed !== null && changed.length === 0 && task.agent !== HUMAN,
    undeclaredFiles: changed.filter((file) => !task.writes.some((path) => covers(path, file))),
    missingFiles: completed?.missing_files ?? [],
  };
}

function conversationOf(task: TaskState) {
  const { turns, waiting, leftOut, partial, review, completed } = task;
  // A question that a later turn has reported on is settled.
  const asked = turns.findLastIndex(
    ({ reply }) => reply?.report && reply.report.task_status !== 'done',
  );
  const since = lastReport(task)?.task_status === 'done' ? asked + 1 : 0;
  const said = turns
    .slice(since)
    .map(
      ({ reply }) => reply?.report?.message ?? (task.task.mustReport ? reply?.answer : undefined),
    );
  const missing = completed?.missing_files ?? [];
  return {
    waiting: waiting && { ...waiting },
    message: said.findLast(Boolean) ?? null,
    concerns: [
      ...concernsOf(task),
      ...(missing.length > 0
        ? [`It did not create ${listOf(missing)}, which the task declares.`]
        : []),
    ],
    deniedTools: deniedToolsOf(task),
    turn: turns.length,
    manual: task.task.agent === HUMAN,
    leftOut,
    partial,
    findings: review.findings,
  };
}
