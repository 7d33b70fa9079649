// Gathers the facts that go into the prompts of a run's agents and reviewers. `agents/` turns them
// into text.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import {
  buildPrompt,
  describeUpdate,
  REMINDER,
  withExchange,
  type OtherTask,
} from '../../agents/prompt';
import { buildFinalReviewPrompt, buildReviewPrompt, type Diff } from '../../agents/review';
import { unique } from '../../base/collections';
import { document } from '../../base/markdown';
import { slice } from '../../base/text';
import { ABSENT, changesBetween } from '../../git/changes';
import { wasLaunched } from '../../jobs/records';
import { readJob } from '../../jobs/watch';
import { rivalsOf } from '../conflicts/report';
import type { Run } from '../context/run';
import { describeFindings } from '../core/messages';
import type { RunState } from '../core/state';
import {
  conflictingPaths,
  hasLanded,
  isLeftOut,
  lastReport,
  phaseOf,
  turnOf,
  workOf,
  type TaskState,
  type Turn,
  type Work,
} from '../core/task';
import { agentJob } from '../storage/paths';
import { remarksOf, labelOf } from '../view/history';
import { isLockfile } from '../worktrees/manifests';
import { editedTests } from '../worktrees/weakening';

/** The whole prompt of a turn, and the shorter message for an agent that continues its session. */
export function turnPrompts(run: Run, task: TaskState, sharedWorktree: boolean) {
  const { turns } = task;
  const exchange = turns.map((turn) => ({ message: toldIn(turn), answer: answerIn(turn) }));
  const first = withExchange(firstPrompt(run, task, sharedWorktree), exchange);
  const update = updateFor(run, task);
  // The first prompt is written anew for each turn, so it has the drafts and the notes already.
  const prompt = document(first.trimEnd(), describeUpdate({ ...update, notes: [] }));
  // On a first turn, even a session that is continued from another task needs the whole prompt.
  if (turns.length === 1) return { prompt, message: prompt };
  const leftOut = skippedNeeds(run.state, task);
  const now = describeUpdate({ ...update, ...borrowedBy(run.state, task), leftOut });
  return { prompt, message: document(exchange.at(-1)?.message ?? '', now, REMINDER) };
}

const toldIn = ({ told }: Turn) => told.map(({ text }) => text).join('\n\n');

const answerIn = ({ reply }: Turn) =>
  [reply?.answer, reply?.report && `(${reply.report.task_status}) ${reply.report.message ?? ''}`]
    .filter(Boolean)
    .join('\n');

function firstPrompt(run: Run, task: TaskState, sharedWorktree: boolean): string {
  const { state, config } = run;
  const all = [...state.tasks.values()];
  const needs = directNeeds(state, task);
  const ancestors = new Set([...needs, ...tasksNamed(state, task.arrived)]);
  // A set's iterator also visits what is added to it meanwhile.
  for (const need of ancestors) for (const next of directNeeds(state, need)) ancestors.add(next);
  const isInWorktree = ({ task: { id } }: TaskState) =>
    task.earlyOn.has(id) || task.drafted.has(id);
  const others = all.filter((other) => other !== task && !hasLanded(other) && !isInWorktree(other));
  const wasRestarted = task.attempt > 1 && !task.followUp && task.turns.length === 1;
  return buildPrompt({
    ...taskText(run, task),
    ...borrowedBy(state, task),
    scope: scopeOf(state, task),
    landed: needs.filter(({ phase }) => phase.kind === 'landed').map(withChanges),
    notes: notesOf(all.filter((other) => other !== task && ancestors.has(other))),
    leftOut: skippedNeeds(state, task),
    others: others
      .map((other) => ({ ...other.task, files: other.task.writes, state: progressOf(other) }))
      .sort((a, b) => Number(a.state === 'not started') - Number(b.state === 'not started')),
    completes: all.flatMap((other) =>
      partnerOf(state, other) === task && !hasLanded(other) ? other.task : [],
    ),
    sharedWorktree,
    failure: task.lastFailure?.message ?? (wasRestarted ? '' : undefined),
    setup: config.planloom.setup,
    verify: config.planloom.verify,
    timeoutMs: config.concurrency.perSubagentTimeoutMs,
  });
}

function updateFor(run: Run, task: TaskState) {
  const { state } = run;
  const arrived = task.turns.length > 1 ? tasksNamed(state, task.arrived) : [];
  const paths = task.resolving ? conflictingPaths(task.resolving.conflict) : [];
  const rivals = rivalsOf(state, task, paths).map((rival) => ({
    ...rival.task,
    text: slice(run.planText, rival.task.body).trim(),
    said: lastReport(rival)?.message,
  }));
  return {
    earlierWork: earlierWorkOf(task),
    wasInterrupted: wasInterrupted(run, task),
    arrived: arrived.map(withChanges),
    notes: notesOf(arrived),
    formerDrafts: tasksNamed(state, task.turns.length > 1 ? task.startedOnDrafts : []).flatMap(
      (need) => (task.drafted.has(need.task.id) ? [] : need.task),
    ),
    conflict: paths.length > 0 ? { paths, rivals } : null,
  };
}

function earlierWorkOf(task: TaskState): 'kept' | 'landed' | 'lost' {
  const turn = turnOf(task);
  if (turn?.from) return 'kept';
  if (task.followUp) return 'landed';
  return task.turns.length > 1 && !turn?.sameAttempt ? 'lost' : 'kept';
}

/** The log does not keep how a turn ended, so this asks the record of its job. */
function wasInterrupted(run: Run, task: TaskState): boolean {
  const previous = agentJob(run.folder, { ...task, starts: task.starts - 1 });
  if (task.starts === 1 || !wasLaunched(previous)) return false;
  const job = readJob(previous);
  return job.state !== 'ended' || job.end.kind === 'stopped';
}

export const scopeOf = ({ spec }: RunState, { task }: TaskState) =>
  spec.workstreams.find(({ id }) => id === task.workstream)?.scope ?? null;

/** An amendment may have removed a task that another one still names. */
const tasksNamed = ({ tasks }: RunState, ids: Iterable<string>) =>
  unique(ids).flatMap((id) => tasks.get(id) ?? []);

const directNeeds = (state: RunState, { task, learnedNeeds, earlyOn }: TaskState) =>
  tasksNamed(state, [...task.needs.map(({ id }) => id), ...learnedNeeds, ...earlyOn.keys()]);

/** A dependency that an agent named is skipped too if an amendment removes it from the plan. */
const skippedNeeds = (state: RunState, task: TaskState) => [
  ...directNeeds(state, task).flatMap((need) => (isLeftOut(need) ? need.task : [])),
  ...task.learnedNeeds.flatMap((id) =>
    state.tasks.has(id) ? [] : { id, name: 'no longer in the plan' },
  ),
];

const partnerOf = ({ tasks }: RunState, { landsWith, task }: TaskState) =>
  tasks.get(landsWith ?? task.landsWith?.id ?? '');

const withChanges = (task: TaskState): OtherTask => ({
  id: task.task.id,
  name: task.task.name,
  files: unique([...task.landedFiles, ...(workOf(task)?.changed ?? [])]),
});

const borrowedBy = (state: RunState, { earlyOn, drafted }: TaskState) => ({
  finished: tasksNamed(state, earlyOn.keys())
    .filter((need) => !hasLanded(need))
    .map(withChanges),
  drafts: tasksNamed(state, drafted.keys()).map(({ task }) => ({
    ...task,
    files: drafted.get(task.id) ?? [],
  })),
});

/**
 * The notes from all the turns of each finished task. An unfinished task's notes are left out,
 * since they may describe code that is not there.
 */
const notesOf = (tasks: TaskState[]) =>
  tasks
    .filter((task) => !isLeftOut(task) && (workOf(task) ?? task.followUp))
    .flatMap(({ task: { id, name }, turns }) =>
      unique(turns.flatMap(({ reply }) => reply?.report?.notes ?? [])).map((text) => ({
        id,
        name,
        text,
      })),
    );

function progressOf(task: TaskState) {
  const { kind } = phaseOf(task);
  if (kind === 'working') return 'running' as const;
  if (kind === 'checking') return 'finished' as const;
  return task.attempt > 0 ? ('stopped' as const) : ('not started' as const);
}

const planParts = (run: Run) => ({
  planText: run.planText,
  documents: planDocuments(run),
  packageFolder: run.state.spec.packageFolder,
});

const taskText = (run: Run, task: TaskState) => ({
  ...planParts(run),
  shared: run.state.spec.shared,
  task: task.task,
  landsWith: task.followUp ? undefined : partnerOf(run.state, task)?.task,
});

const conversationOf = (task: TaskState) =>
  remarksOf(task).map(
    (remark) =>
      `${labelOf(remark)}: ${remark.text.replace(/^- /, '\n- ').replaceAll('\n', '\n  ')}`,
  );

export const reviewPrompt = async (run: Run, task: TaskState, { base, tip }: Work) =>
  buildReviewPrompt({
    ...taskText(run, task),
    diff: await diffBetween(run, base, tip),
    report: lastReport(task) ?? null,
    conversation: conversationOf(task),
    earlierFindings: describeFindings(task.reviews.findings),
    isFollowUp: task.followUp !== null,
  });

export async function finalReviewPrompt(run: Run): Promise<string> {
  const { tasks, forkSha, tipSha, finalReview } = run.state;
  const parts = planParts(run);
  const specFiles = parts.documents.slice(1).filter((path) => statSync(path).isFile());
  return buildFinalReviewPrompt({
    ...parts,
    diff: await diffBetween(run, forkSha, tipSha),
    specs: specFiles.map((path) => ({ name: basename(path), text: readFileSync(path, 'utf8') })),
    tasks: [...tasks.values()].map((task) => ({
      ...withChanges(task),
      outcome:
        task.phase.kind !== 'skipped' ? 'landed' : isLeftOut(task) ? 'skipped' : 'done before',
      conversation: conversationOf(task),
      concerns: unique(task.turns.flatMap(({ reply }) => reply?.report?.concerns ?? [])),
    })),
    earlierFindings: describeFindings(finalReview.findings),
  });
}

const GENERATED =
  /\.(min\.\w+|map|snap|lock|pb\.go)$|_pb2\.py$|[._]generated\.|(^|\/)(dist|vendor|(__)?generated(__)?)\//;

async function diffBetween({ git }: Run, base: string, tip: string): Promise<Diff> {
  const [patch, changes, tests] = await Promise.all([
    git.run(['diff-tree', '-r', '--patch', '--find-renames', base, tip]),
    changesBetween(git, base, tip),
    editedTests(git, base, tip),
  ]);
  return {
    patch,
    files: changes.map(({ path, mode, before }) => ({
      path,
      change: mode === ABSENT ? 'deleted' : before.mode === ABSENT ? 'added' : 'modified',
    })),
    editedTests: tests,
    isGenerated: (path) => isLockfile(path) || GENERATED.test(path),
  };
}

/** What Spec Kit, Kiro, OpenSpec and their like keep beside a list of tasks. */
const SPEC_FILE =
  /^(spec|plan|design|requirements|research|data-model|quickstart|proposal|context)\.md$/i;
const SPEC_FOLDER = /^(contracts|specs)$/;

/**
 * Copies of the approved plan and of the spec files beside it. A worktree lacks those that are not
 * committed, and an agent must have no cause to look in the user's checkout.
 */
export function planDocuments(run: Run): string[] {
  const { planCopy, spec } = run.state;
  const folder = join(run.folder, 'documents', parse(planCopy).name);
  const plan = join(folder, basename(spec.planFile));
  if (!existsSync(plan)) {
    const beside = dirname(spec.planFile);
    const stem = parse(spec.planFile).name.replace(/-(plan|implementation|tasks)$/, '');
    const isSpec = (name: string) =>
      SPEC_FILE.test(name) ||
      [`${stem}-design.md`, `${stem}-spec.md`].includes(name) ||
      (SPEC_FOLDER.test(name) && beside !== spec.checkout && basename(plan) === 'tasks.md');
    mkdirSync(folder, { recursive: true });
    for (const name of existsSync(beside) ? readdirSync(beside).filter(isSpec) : []) {
      const from = join(beside, name);
      if (from === spec.planFile || !existsSync(from)) continue;
      cpSync(from, join(folder, name), { recursive: true, dereference: true });
    }
    writeFileSync(plan, run.planText);
  }
  const others = readdirSync(folder).map((name) => join(folder, name));
  return [plan, ...others.filter((path) => path !== plan)];
}
