import { existsSync } from 'node:fs';
import { unique } from '../../base/collections';
import { totalUSD } from '../../base/money';
import type { EventOf } from '../core/events';
import type { RunState } from '../core/state';
import { costOf } from '../core/task-state';
import { baseConflictReport, mergeWorktree, reportFile } from '../storage/paths';
import { observeTask, type Engine } from './observe-task';
import type { RunView, SavedWork } from './run-view';

const CRASHED = { reason: 'crashed', message: 'The process that ran it has ended.' } as const;

/** Combines a folded log with its supervisors' records into what every front end shows. */
export function observe(folder: string, state: RunState, engine: Engine): RunView {
  const tasks = [...state.tasks.values()].map((task) => observeTask(folder, state, task, engine));
  const droppedCosts = state.dropped.map(costOf);
  const crashed = !state.outcome && !engine.live;
  return {
    run: state.run,
    status: state.outcome ?? (crashed ? 'halted' : 'running'),
    halt: crashed ? CRASHED : state.halt,
    branch: state.spec.branch,
    tipSha: state.tipSha,
    forkSha: state.forkSha,
    mergedSha: state.mergedSha,
    baseConflict: baseConflictOf(folder, state),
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
    pausing: state.pausing,
  };
}

function baseConflictOf(folder: string, state: RunState): RunView['baseConflict'] {
  if (!state.merging?.index_stages.length) return null;
  const paths = unique(state.merging.index_stages.map(({ path }) => path));
  const since = state.merging.ts;
  return { paths, worktree: mergeWorktree(state), report: baseConflictReport(folder), since };
}

export const savedWorkOf = ({ ref, reason, of_task }: EventOf<'run.work_saved'>): SavedWork => ({
  taskId: of_task,
  ref,
  reason,
  restore: `git branch recovered/${ref.split('/').at(-1)} ${ref}`,
});
