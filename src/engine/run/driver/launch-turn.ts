import { buildPrompt, REMINDER, withExchange } from '../../agents/prompt';
import { slice } from '../../base/text';
import { listOf } from '../../base/words';
import { rivalsOf } from '../conflicts/record';
import { launch, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { needsOf, type TaskState } from '../core/state';
import { lastReport, type Turn } from '../core/task-state';
import { agentJob, sharedWorktree } from '../storage/paths';
import { planDocuments } from './plan-documents';

export function launchTurn(run: Run, site: JobSite, capUSD: number | null): Promise<void> {
  const { task, turns, starts } = site.task;
  // A session can outlast an attempt, and a cap in tokens does not.
  const session = site.task.session && { ...site.task.session, ...(starts === 1 && { tokens: 0 }) };
  const isShared = site.cwd === sharedWorktree(run.state);
  const documents = planDocuments(run);
  const exchange = turns.map((turn) => ({ message: toldIn(turn), answer: answerIn(turn) }));
  const latest = exchange.at(-1);
  if (latest && site.task.replays) latest.message += `\n\n${describeReplay(run, site.task)}`;
  const prompt = withExchange(firstPrompt(run, site.task, isShared, documents), exchange);
  // A session that another task began has yet to hear of this one.
  const message = turns.length > 1 ? `${latest?.message}\n\n${REMINDER}` : prompt;
  return launch(run, site, {
    folder: agentJob(run.folder, site.task),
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
      .filter(({ leftOut }) => !leftOut)
      .map((need) => ({
        ...need.task,
        files:
          need.landedFiles.length > 0 ? need.landedFiles : (need.completed?.changed_files ?? []),
        notes: need.turns.flatMap(({ reply }) => reply?.report?.notes ?? []).at(-1),
      })),
    leftOut: needs.flatMap((need) => (need.leftOut ? need.task : [])),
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
  const { resolving } = task;
  const moved = 'Your work has been put on top of all that has landed, as uncommitted changes.';
  if (resolving.length === 0) return `${moved} Resolve any conflict markers in it.`;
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
