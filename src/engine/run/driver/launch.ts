import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { buildPrompt, REMINDER, withExchange } from '../../agents/prompt';
import { buildFinalReviewPrompt, buildReviewPrompt } from '../../agents/review';
import { slice } from '../../base/text';
import { listOf } from '../../base/words';
import { rivalsOf } from '../conflicts/report';
import { launch } from '../context/jobs';
import type { Run } from '../context/run';
import { firstSlots } from '../core/spec';
import { needsOf } from '../core/state';
import {
  conflictingPaths,
  isLeftOut,
  lastReport,
  turnOf,
  workOf,
  type TaskState,
  type Turn,
} from '../core/task';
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
import type { Launch } from './effects';

export async function launchTurn(
  run: Run,
  state: TaskState,
  { slot, capUSD }: Launch,
  signal: AbortSignal,
): Promise<void> {
  const site = { owner: state.task, slot, cwd: startOf(state).folder, signal };
  const { task, turns, starts } = state;
  // A session can outlast an attempt, and a cap in tokens does not.
  const session = state.session && { ...state.session, ...(starts === 1 && { tokens: 0 }) };
  const isShared = site.cwd === sharedWorktree(run.state);
  const documents = planDocuments(run);
  const exchange = turns.map((turn) => ({ message: toldIn(turn), answer: answerIn(turn) }));
  const latest = exchange.at(-1);
  if (latest && turnOf(state)?.rebase) latest.message += `\n\n${describeReplay(run, state)}`;
  const prompt = withExchange(firstPrompt(run, state, isShared, documents), exchange);
  // A session that another task began has yet to hear of this one.
  const message = turns.length > 1 ? `${latest?.message}\n\n${REMINDER}` : prompt;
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
      readable: documents,
      role: task.role,
      scripts: task.scripts,
      writes: task.writes,
      access: isShared ? 'no-git' : 'edit',
    },
  });
}

function firstPrompt(run: Run, task: TaskState, sharedWorktree: boolean, documents: string[]) {
  const { spec } = run.state;
  const needs = needsOf(run.state, task);
  return buildPrompt({
    planText: run.planText,
    shared: spec.shared,
    task: task.task,
    scope: spec.workstreams.find(({ id }) => id === task.task.workstream)?.scope ?? null,
    landed: needs
      .filter((need) => !isLeftOut(need))
      .map((need) => ({
        ...need.task,
        files: need.landedFiles.length > 0 ? need.landedFiles : (workOf(need)?.changed ?? []),
        notes: need.turns.flatMap(({ reply }) => reply?.report?.notes ?? []).at(-1),
      })),
    leftOut: needs.flatMap((need) => (isLeftOut(need) ? need.task : [])),
    sharedWorktree,
    failure: task.lastFailure?.message,
    documents,
    verify: spec.config.planloom.verify,
  });
}

const toldIn = ({ told }: Turn) => told.map(({ text }) => text).join('\n\n');

const answerIn = ({ reply }: Turn) =>
  [reply?.answer, reply?.report && `(${reply.report.task_status}) ${reply.report.message ?? ''}`]
    .filter(Boolean)
    .join('\n');

/** What the agent needs to resolve a conflict: where it is, and what the other side meant. */
function describeReplay(run: Run, task: TaskState): string {
  const resolving = task.resolving ? conflictingPaths(task.resolving.conflict) : [];
  const moved = 'Your work has been put on top of all that has landed, as uncommitted changes.';
  if (resolving.length === 0) return moved;
  const intents = rivalsOf(run.state, task, resolving).map((rival) => {
    const said = lastReport(rival)?.message;
    const text = slice(run.planText, rival.task.body).trim();
    return `<landed-task id="${rival.task.id}">\n${rival.task.name}\n\n${text}${said ? `\n\nIts agent said: ${said}` : ''}\n</landed-task>`;
  });
  return [
    `${moved} It conflicts in ${listOf(resolving)}. Resolve that, so that your task and what landed both hold, and leave no conflict marker.`,
    'Make a lockfile or another generated file again with its own tool. Where a file is binary, it is now the one that landed.',
    ...intents,
  ].join('\n\n');
}

/** The reviewer gets a worktree of its own, so that nothing that it writes can land. */
export async function launchReview(
  run: Run,
  worktrees: Worktrees,
  task: TaskState,
  { slot, capUSD }: Launch,
  signal: AbortSignal,
): Promise<void> {
  const work = workOf(task);
  const { spec } = run.state;
  const { review, agents } = spec.config.planloom;
  if (!work || !review) throw new Error(`Task ${task.task.id} has nothing to review.`);
  const { base, tip } = work;
  const cwd = reviewWorktree(run.state, task);
  const [diff] = await Promise.all([
    run.git.run(['diff-tree', '-r', '--patch', '--find-renames', base, tip]),
    worktrees.reviews.open(cwd, tip),
  ]);
  const prompt = buildReviewPrompt({
    planText: run.planText,
    shared: spec.shared,
    task: task.task,
    diff,
    report: lastReport(task) ?? null,
    remarks: task.turns.flatMap(({ told }) =>
      told.flatMap(({ cause, text }) => (cause === 'user' ? text : [])),
    ),
  });
  const { agent } = review;
  const site = { owner: task.task, cwd, slot: firstSlots(spec).review + slot, signal };
  await launch(run, site, {
    folder: reviewJob(run.folder, task),
    capUSD,
    work: {
      kind: 'agent',
      ...{ agent, settings: agents[agent] ?? {}, prompt },
      ...{ role: null, scripts: [], writes: [], access: 'read-only' },
    },
  });
}

/** What Spec Kit, Kiro, OpenSpec and their like keep beside a list of tasks. */
const SPEC_FILE =
  /^(spec|plan|design|requirements|research|data-model|quickstart|proposal|context)\.md$/i;
const SPEC_FOLDER = /^(contracts|specs)$/;

/**
 * Copies of the approved plan and of the spec files beside it. A worktree lacks those that are not
 * committed, and an agent must have no cause to look in the user's checkout.
 */
function planDocuments(run: Run): string[] {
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

/** The final reviewer reads the whole result, in a worktree of its own. It belongs to no task. */
export async function launchFinalReview(
  run: Run,
  worktrees: Worktrees,
  { slot, capUSD }: Launch,
  signal: AbortSignal,
): Promise<void> {
  const { spec, forkSha, tipSha } = run.state;
  const { review, agents } = spec.config.planloom;
  const [agent, cwd] = [review?.agent ?? '', finalReviewWorktree(run.state)];
  const [diff] = await Promise.all([
    run.git.run(['diff-tree', '-r', '--patch', '--find-renames', forkSha, tipSha]),
    worktrees.reviews.open(cwd, tipSha),
  ]);
  const prompt = buildFinalReviewPrompt({ planText: run.planText, diff });
  const site = {
    owner: { id: '', slug: '_final', writes: [] },
    cwd,
    slot: firstSlots(spec).review + slot,
    signal,
  };
  await launch(run, site, {
    folder: finalReviewJob(run.folder, run.state),
    capUSD,
    work: {
      kind: 'agent',
      agent,
      settings: agents[agent] ?? {},
      prompt,
      readable: planDocuments(run),
      role: null,
      scripts: [],
      writes: [],
      access: 'read-only',
    },
  });
}
