import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy, unique, uniqueBy } from '../../base/collections';
import { totalUSD } from '../../base/money';
import { slice } from '../../base/text';
import { listOf } from '../../base/words';
import { entriesOf } from '../../git/worktrees';
import type { JobProgress, JobStatus } from '../../jobs/job';
import { jobLog, readRecord, wasLaunched } from '../../jobs/records';
import { readContainer } from '../../jobs/runners/container';
import { readJob } from '../../jobs/watch';
import type { Edge } from '../../plan/graph/graph';
import { HUMAN } from '../../plan/graph/graph-task';
import { covers } from '../../plan/paths';
import { whyRefusedTo } from '../core/commands';
import type { EventOf } from '../core/events';
import { describeFindings } from '../core/messages';
import { endOfOrphan } from '../core/resume';
import { usesContainers } from '../core/spec';
import { groupOf, needsOf, taskIn, type ProposedTask, type RunState } from '../core/state';
import {
  conflictingPaths,
  costOf,
  hasJob,
  hasLanded,
  isLeftOut,
  lastReport,
  problemOf,
  reviewOf,
  taskStatus,
  workOf,
  type TaskState,
} from '../core/task';
import { nextPhase } from '../core/transitions';
import {
  agentJob,
  baseConflictReport,
  conflictReport,
  jobsFolder,
  mergeWorktree,
  ownWorktree,
  reportFile,
  runningJob,
  storedPlan,
} from '../storage/paths';
import { remarksOf } from './history';
import type { RunView, SavedWork, TaskView } from './run-view';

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
    costUSD: totalUSD([
      ...tasks.map(({ costUSD }) => costUSD),
      ...droppedCosts,
      state.finalReview.costUSD,
    ]),
    startedAt: state.startedAt,
    endedAt: state.endedAt,
    folder,
    report: state.outcome && existsSync(reportFile(folder)) ? reportFile(folder) : null,
    spec: state.spec,
    tasks,
    savedWork: state.saved.map(savedWorkOf),
    pullRequests: [...state.pullRequests],
    notes: [...state.notes],
    proposedTasks: proposedTasks(state),
    flakyChecks: state.flaky.map(({ task, check }) => `${check} (Task ${task})`),
    finalReview: observeFinalReview(state),
    pausing: state.pausing,
  };
}

function observeFinalReview({ spec, finalReview }: RunState): RunView['finalReview'] {
  if (!spec.config.planloom.review?.final) return null;
  const { isRunning, verdict, failures, findings, rounds, costUSD } = finalReview;
  const error = failures.at(-1) ?? null;
  const until = isRunning ? null : finalReview.until;
  const ended = error === null ? (verdict ?? 'pending') : 'failed';
  const state = isRunning ? 'running' : until ? 'pending' : ended;
  return { state, findings, rounds, costUSD, error, until };
}

const LONGEST_NAME = 72;

/** A task's name without the punctuation and Markdown that reading a plan takes out of it. */
export const nameKey = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** The agents' proposals and the final findings that belong to no task, less those now in the plan. */
function proposedTasks({ spec, proposed, finalReview }: RunState): ProposedTask[] {
  const open = finalReview.verdict === 'changes' ? finalReview.findings : [];
  const unowned = open.flatMap((finding) => {
    const [sentence = ''] = finding.message.split(/(?<=\.)\s|\n/);
    const text = `The final review found this:\n\n${describeFindings([finding])}`;
    return finding.task === null ? { name: sentence.slice(0, LONGEST_NAME), text, from: null } : [];
  });
  const keyOf = ({ name }: { name: string }) => nameKey(name);
  // Proposals are matched to the plan by name, so different proposals that share a name are
  // renamed.
  const all = [...groupBy<ProposedTask, string>([...proposed, ...unowned], keyOf).values()].flatMap(
    (namesakes) => {
      const byAuthor = groupBy(
        uniqueBy(namesakes, ({ text }) => text),
        ({ from }) => from,
      );
      return [...byAuthor].map(([from, own], at) => {
        const author = from === null ? 'the final review' : `Task ${from}`;
        const name = `${own[0]?.name}${at > 0 ? ` (from ${author})` : ''}`;
        return { name, text: own.map(({ text }) => text).join('\n\n'), from };
      });
    },
  );
  const planned = new Set(all.length > 0 ? spec.tasks.map(keyOf) : []);
  return all.filter((task) => !planned.has(keyOf(task)));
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

export interface Engine {
  /** Whether some process is driving the run. */
  live: boolean;
  /** Live progress and running commands, available only when this process drives the run. */
  progress?: Map<string, JobProgress>;
  commands?: Map<string, string>;
}

/** The status of the task's running turn or review. Null if it was never launched. */
export function launchedJob(folder: string, task: TaskState): JobStatus | null {
  const job = runningJob(folder, task);
  return wasLaunched(job) ? readJob(job) : null;
}

const COMMANDS = ['tell', 'accept', 'retry', 'stop', 'skip', 'land-with'] as const;

function observeTask(folder: string, state: RunState, logged: TaskState, engine: Engine): TaskView {
  const { id, name, workstream, agent } = logged.task;
  const job = runningJob(folder, logged);
  // A turn whose engine process has gone is shown as a resume would find it.
  const isOrphan = logged.phase.kind === 'working' && (!engine.live || state.outcome !== null);
  const unlogged = isOrphan ? launchedJob(folder, logged) : null;
  const end = isOrphan ? endOfOrphan(logged, unlogged) : null;
  const task = end ? { ...logged, phase: nextPhase(logged, end, state.spec.config) } : logged;
  const waitsForResume = !end && unlogged?.state === 'ended';
  const { started } = task;
  const [status, work] = [taskStatus(task), workOf(task)];
  const [failure, conflict] = [problemOf(task, 'failure'), problemOf(task, 'conflict')];
  const progress = hasJob(logged)
    ? (engine.progress?.get(id) ?? (existsSync(job) ? readJob(job) : null))
    : null;
  const worktrees =
    status === 'merged' || task.attempt === 0
      ? []
      : [ownWorktree(state, task), started?.worktree_path];
  const logIn = (job: string) => (task.attempt > 0 && existsSync(jobLog(job)) ? jobLog(job) : null);
  const agentLog = logIn(agentJob(folder, task));
  const reviewing = reviewOf(task)?.state === 'running';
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
      (conflict?.rejection ? `The conflict is not resolved: ${conflict.rejection}.` : null),
    waitingFor: waitingFor(state, logged),
    overBudget: task.overBudget,
    attempt: task.attempt,
    branch: started?.branch ?? null,
    worktree: worktrees.find((path) => path && existsSync(path)) ?? null,
    baseSha: work?.base ?? started?.base_sha ?? null,
    tipSha: work?.tip ?? null,
    commits: status === 'merged' ? task.landed : (work?.commits ?? task.landed),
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
    conflictingPaths: conflict ? conflictingPaths(conflict) : [],
    session: (!reviewing && progress?.session) || task.session || null,
    reviewing,
    commands: COMMANDS.filter((kind) => !whyRefusedTo(state, task, kind)),
    spans: task.spans.map((span) => ({ ...span })),
    wastedUSD: task.earlyOn.size > 0 && isLeftOut(task) ? costUSD : task.wastedUSD,
    ...placeOf(usesContainers(state.spec.config) ? agentJob(folder, task) : null),
    ...repairsOf(state, task),
    checking: status === 'completed' && engine.live ? runningCheck(folder, task) : null,
    instructions:
      problemOf(task, 'wait')?.reason === 'manual'
        ? slice(storedPlan(folder, state), task.task.body)
        : null,
    ...filesOf(task),
    ...conversationOf(task),
  };
}

/**
 * The check that is running for the task. It is read from the job folders, so that any process can
 * tell, and not only the one that drives the run.
 */
function runningCheck(folder: string, { task }: TaskState): string | null {
  const latest = entriesOf(jobsFolder(folder))
    .flatMap((name) => {
      const [, slug, check = '', id = ''] = /^(.*)_(setup|verify|check)-(\w+)$/.exec(name) ?? [];
      return slug === task.slug ? { name, check, id } : [];
    })
    .sort((a, b) => a.id.localeCompare(b.id))
    .at(-1);
  return latest && readJob(join(jobsFolder(folder), latest.name)).state === 'running'
    ? latest.check
    : null;
}

function repairsOf({ tasks }: RunState, task: TaskState) {
  const { repairs, startedOnDrafts, learnedNeeds, turns, phase } = task;
  const turn = phase.kind === 'ready' ? turns.length + 1 : phase.kind === 'working' && turns.length;
  const current = repairs.findLast((repair) => repair.turn === turn);
  const firstTurnOf = (of?: TaskState) => of?.spans.find(({ kind }) => kind === 'agent');
  const own = firstTurnOf(task);
  const [start, end] = [Date.parse(own?.start ?? ''), Date.parse(own?.end ?? '')];
  const overlaps = startedOnDrafts.map(
    (id) => Math.min(end, Date.parse(firstTurnOf(tasks.get(id))?.end ?? '')) - start,
  );
  return {
    repairs: repairs.map(({ cause, message, costUSD }) => ({ cause, message, costUSD })),
    repairing: current?.message.split('\n', 1)[0] ?? null,
    learnedNeeds: [...learnedNeeds],
    landsWith: task.landsWith ?? task.task.landsWith?.id ?? null,
    startedOnDrafts: [...startedOnDrafts],
    savedMs: Math.max(0, ...overlaps.filter(Number.isFinite)),
  };
}

/** The unlanded tasks that keep this one from starting or from landing, each with the reason. */
function waitingFor(state: RunState, task: TaskState): Edge[] {
  const edges = (others: TaskState[], why: string) =>
    others.map(({ task: { id } }): Edge => ({ id, reason: 'order', why }));
  const unlanded = needsOf(state, task).filter((need) => !hasLanded(need));
  const last = groupOf(state, task)
    .slice(-1)
    .filter((other) => other !== task && task.phase.kind === 'checking');
  return uniqueBy(
    [
      ...task.task.needs.filter(({ id }) => !hasLanded(taskIn(state, id))),
      ...edges(
        unlanded.filter((need) => task.learnedNeeds.includes(need.task.id)),
        'its agent asked for it',
      ),
      ...edges(
        unlanded.filter((need) => task.awaited.includes(need.task.id)),
        'its next try is made on top of every earlier task',
      ),
      ...edges([...unlanded, ...last], 'they land together'),
    ],
    ({ id }) => id,
  );
}

function placeOf(job: string | null) {
  const remote = job ? readRecord(job, 'remote') : undefined;
  const container = remote && readContainer(remote.container);
  return { node: remote?.node ?? null, container: container?.placement ? container.name : null };
}

function filesOf(state: TaskState) {
  const [{ task, landedFiles }, work] = [state, workOf(state)];
  const changed = unique([...landedFiles, ...(work?.changed ?? [])]);
  return {
    noChanges: work !== null && changed.length === 0 && task.agent !== HUMAN,
    undeclaredFiles: changed.filter((file) => !task.writes.some((path) => covers(path, file))),
    missingFiles: work?.missing ?? [],
  };
}

function conversationOf(task: TaskState) {
  const { turns, partial, reviews } = task;
  const [work, wait] = [workOf(task), problemOf(task, 'wait')];
  // A question is settled once a later turn has reported, or the task has landed.
  const asked = turns.findLastIndex(
    ({ reply }) => reply?.report && reply.report.task_status !== 'done',
  );
  const isSettled = lastReport(task)?.task_status === 'done' || task.phase.kind === 'landed';
  const since = isSettled ? asked + 1 : 0;
  const said = turns
    .slice(since)
    .map(
      ({ reply }) => reply?.report?.message ?? (task.task.mustReport ? reply?.answer : undefined),
    );
  const missing = work?.missing ?? [];
  return {
    waiting: wait && { reason: wait.reason, message: wait.message, until: wait.until },
    message: said.findLast(Boolean) ?? null,
    concerns: [
      // A later turn that fixes one thing must not hide what an earlier one said.
      ...unique(turns.flatMap(({ reply }) => reply?.report?.concerns ?? [])),
      ...(missing.length > 0
        ? [`It did not create ${listOf(missing)}, which the task declares.`]
        : []),
    ],
    deniedTools: unique(turns.flatMap(({ reply }) => reply?.denied_tools ?? [])),
    turn: turns.length,
    manual: task.task.agent === HUMAN,
    leftOut: isLeftOut(task),
    stopped: problemOf(task, 'interrupted')?.byUser ?? false,
    followUp: task.followUp !== null && task.phase.kind !== 'landed',
    partial,
    findings: reviews.findings,
    overruled: [...task.overruled],
    history: remarksOf(task),
  };
}
