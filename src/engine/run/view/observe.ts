import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { totalUSD } from '../../base/money';
import type { JobProgress } from '../../jobs/job';
import { jobLog } from '../../jobs/records';
import { readJob } from '../../jobs/watch';
import { covers } from '../../plan/paths';
import type { EventOf } from '../core/events';
import type { Fate } from '../core/resume';
import { hasLanded, taskIn, type RunState, type TaskState } from '../core/state';
import { agentJob, conflictReport, jobsFolder, ownWorktree, reportFile } from '../storage/paths';
import type { RunView, SavedWork, TaskView } from './run-view';

export interface Engine {
  /** Whether some process is driving the run. */
  live: boolean;
  /** What that process knows, when it is this one. */
  progress?: Map<string, JobProgress>;
}

const CRASHED = { reason: 'crashed', message: 'The process that ran it has ended.' } as const;

/** Combines a folded log with its supervisors' records into what every front end shows. */
export function observe(folder: string, state: RunState, engine: Engine): RunView {
  const tasks = [...state.tasks.values()].map((task) => observeTask(folder, state, task, engine));
  const droppedCosts = state.dropped.flatMap((task) => [task.earlierUSD, task.attemptUSD]);
  const crashed = !state.outcome && !engine.live;
  return {
    run: state.run,
    status: state.outcome ?? (crashed ? 'halted' : 'running'),
    halt: crashed ? CRASHED : state.halt,
    branch: state.spec.branch,
    tipSha: state.tipSha,
    costUSD: totalUSD([...tasks.map(({ costUSD }) => costUSD), ...droppedCosts]),
    startedAt: state.startedAt,
    endedAt: state.endedAt,
    folder,
    report: state.outcome && existsSync(reportFile(folder)) ? reportFile(folder) : null,
    spec: state.spec,
    tasks,
    savedWork: state.saved.map(savedWorkOf),
    pullRequests: [...state.pullRequests],
    notes: [...state.notes],
  };
}

export const savedWorkOf = ({ ref, reason, of_task }: EventOf<'run.work_saved'>): SavedWork => ({
  taskId: of_task,
  ref,
  reason,
  restore: `git branch recovered/${ref.split('/').at(-1)} ${ref}`,
});

/** What became of a task that the log last saw running, now that no engine follows it. */
export function fateOf(folder: string, task: TaskState): Fate {
  const job = agentJob(folder, task);
  if (!existsSync(job)) return { kind: 'unstarted' };
  const status = readJob(job);
  const cutShort =
    status.state === 'lost' || (status.state === 'ended' && status.end.kind === 'stopped');
  return cutShort ? { kind: 'interrupted', costUSD: status.costUSD } : { kind: 'adoptable' };
}

function observeTask(folder: string, state: RunState, task: TaskState, engine: Engine): TaskView {
  const { id, name, workstream, agent, needs, writes } = task.task;
  const { status, started, completed, failure } = task;
  const job = agentJob(folder, task);
  const running = status === 'running';
  const orphaned = running && (!engine.live || state.outcome !== null);
  const fate = orphaned ? fateOf(folder, task).kind : 'adoptable';
  const progress = engine.progress?.get(id) ?? (running && existsSync(job) ? readJob(job) : null);
  const unlogged = orphaned && fate === 'adoptable' ? readJob(job) : null;
  const waitsForResume = unlogged?.state === 'ended';
  const worktrees =
    status === 'merged' || task.attempt === 0
      ? []
      : [ownWorktree(state, task), started?.worktree_path];
  const log = jobLog(failure?.job ? join(jobsFolder(folder), failure.job) : job);
  const changed = completed?.changed_files ?? [];
  return {
    id,
    name,
    workstream,
    agent,
    state: ({ adoptable: status, unstarted: 'pending', interrupted: 'interrupted' } as const)[fate],
    errorType: failure?.type ?? null,
    error: failure?.message ?? null,
    waitingFor: needs.filter((need) => !hasLanded(taskIn(state, need.id))),
    overBudget: task.overBudget,
    noChanges: completed !== null && changed.length === 0,
    attempt: task.attempt,
    branch: started?.branch ?? null,
    worktree: worktrees.find((path) => path && existsSync(path)) ?? null,
    baseSha: completed?.base_sha ?? started?.base_sha ?? null,
    tipSha: completed?.task_branch_tip_sha ?? null,
    commits: status === 'merged' ? task.landed : (completed?.commit_shas ?? []),
    startedAt: task.startedAt,
    endedAt: waitsForResume ? unlogged.endedAt : task.endedAt,
    costUSD: totalUSD([task.earlierUSD, running && progress ? progress.costUSD : task.attemptUSD]),
    activity: waitsForResume
      ? 'Its agent has ended. Resume the run.'
      : (progress?.activity ?? null),
    log: task.attempt > 0 && existsSync(log) ? log : null,
    conflictReport: status === 'conflict' ? conflictReport(folder, task) : null,
    conflictingPaths: (status === 'conflict' && task.conflict?.conflicting_paths) || [],
    undeclaredFiles: changed.filter((file) => !writes.some((path) => covers(path, file))),
    missingFiles: completed?.missing_files ?? [],
  };
}
