// A resume recovers what the last engine left unlogged, and then applies ordinary commands.
import { unique } from '../../base/collections';
import { Refusal } from '../../base/refusal';
import type { JobStatus } from '../../jobs/job';
import type { Command, Steering } from './activity';
import { requireEffect } from './commands';
import { SCHEMA_VERSION, type Event, type TaskEvent } from './events';
import { apply, keepsProgress } from './fold';
import { GO_ON } from './messages';
import { interruption } from './outcomes';
import { repairFor } from './repair';
import type { RunSpec } from './spec';
import type { RunState } from './state';
import { hasJob, phaseOf, problemOf, taskStatus, type TaskState } from './task';

/** The flags of `planloom run resume`. Each is another way to write a task command. */
export interface ResumeChoices {
  /** Failed or conflicting tasks to run again, on the new tip. */
  retry?: string[];
  /** Interrupted tasks to start clean or, with `keepPartial`, to accept as they are. */
  confirmInterrupted?: string[];
  /** Interrupted or failed tasks to continue, with their session and their files. */
  goOn?: string[];
  keepPartial?: boolean;
  /** Failed tasks whose worktrees are to be checked and landed as they are. */
  accept?: string[];
}

/** What a resume needs to know that the log cannot tell it. */
export interface Surroundings {
  /** The feature branch's commit, with any commits that the user has added. */
  tip: string;
  /** The job of a task's running turn or review. Null if it was never launched. */
  jobOf(task: TaskState): JobStatus | null;
  /** For each conflict that is not resolved yet, what is missing. */
  unresolved: Map<string, string>;
  /** The changed plan or config that this resume approves. */
  approved?: { spec: RunSpec; plan_copy: string };
}

/** The tasks that a changed plan drops or rewrites, and the conflicting ones that it reorders. */
export function supersededBy(state: RunState, next: RunSpec | undefined): Set<string> {
  if (!next) return new Set();
  const reordered = new Set(
    next.tasks.flatMap(({ id, needs }) => {
      const before = state.tasks.get(id)?.task.needs;
      const added = needs.filter((need) => before?.every((old) => old.id !== need.id));
      return added.flatMap((need) => [id, need.id]);
    }),
  );
  const successors = new Map(next.tasks.map((task) => [task.id, task]));
  const superseded = [...state.tasks].filter(([id, task]) => {
    const successor = successors.get(id);
    if (!successor || !keepsProgress(task, successor)) return true;
    return problemOf(task, 'conflict') && reordered.has(id);
  });
  return new Set(superseded.map(([id]) => id));
}

/**
 * The event that ends a turn whose engine process has gone. Null if a new engine can adopt the
 * turn.
 */
export function endOfOrphan(task: TaskState, job: JobStatus | null): TaskEvent | null {
  if (!job) return { event: 'task.reset', task_id: task.task.id, reason: 'unstarted' };
  const isCutShort = job.state === 'lost' || (job.state === 'ended' && job.end.kind === 'stopped');
  return isCutShort ? interruption(task, job) : null;
}

/**
 * Returns the events that resume the run, and the commands to send after them. It throws a `Refusal`
 * if a command is not allowed, or a task still needs a choice. If `request` is a list of commands,
 * the tasks that they do not name stay as they are.
 *
 * `trial` must be a copy of the run's state, since the events are applied to it.
 */
export function planResume(
  trial: RunState,
  surroundings: Surroundings,
  request: ResumeChoices | Steering[],
  now: string,
) {
  const { tip, approved } = surroundings;
  const events: Event[] = [];
  const log = (event: Event) => {
    events.push(event);
    apply(trial, {
      schema_version: SCHEMA_VERSION,
      ts: now,
      runId: trial.run,
      seq: trial.seq + 1,
      ...event,
    });
  };
  const superseded = supersededBy(trial, approved?.spec);
  log({
    event: 'run.resumed',
    feature_branch_sha: tip,
    named: Array.isArray(request) ? namedBy(trial, request) : undefined,
  });
  for (const [task_id, task] of trial.tasks) {
    const isSuperseded = superseded.has(task_id);
    const end = hasJob(task) && endOfJob(task, surroundings.jobOf(task), isSuperseded);
    if (end) log(end);
    if (isSuperseded && phaseOf(task).kind === 'held')
      log({ event: 'task.reset', task_id, reason: 'changed' });
  }
  if (approved) log({ event: 'run.reapproved', ...approved });
  // A task that the changed plan rewrites starts clean anyway.
  const commands = Array.isArray(request)
    ? request.filter((command) => command.kind !== 'retry' || !superseded.has(command.task))
    : commandsFor(trial, request, surroundings.unresolved, superseded);
  requireEffect(trial, commands);
  return { events, commands };
}

/**
 * If the user paused or cancelled the run, a command starts only the task that it names. After any
 * other halt the whole run continues, as it was approved to. An amendment is a new approval.
 */
function namedBy({ halt, pausing, named }: RunState, commands: Steering[]): string[] | undefined {
  const wasStopped =
    pausing || named !== null || halt?.reason === 'paused' || halt?.reason === 'cancelled';
  if (!wasStopped || commands.some(({ kind }) => kind === 'amend')) return undefined;
  const ids = commands.flatMap((command) =>
    'task' in command ? [command.task, ...('with' in command ? [command.with] : [])] : [],
  );
  return unique([...(named ?? []), ...ids]);
}

function endOfJob(task: TaskState, job: JobStatus | null, isSuperseded: boolean): Event | null {
  const { id } = task.task;
  if (task.phase.kind !== 'working') {
    if (isSuperseded)
      throw new Refusal(`Task ${id} is still in review, on its old text. Cancel the run first.`);
    return null;
  }
  if (!isSuperseded || !job) return endOfOrphan(task, job);
  if (job.state !== 'running') return interruption(task, job);
  throw new Refusal(
    `The agent of task ${id} is still at work on its old text. Cancel the run first.`,
  );
}

/** Translates the flags into commands, and refuses while a task needs a choice that was not made. */
function commandsFor(
  state: RunState,
  {
    retry = [],
    confirmInterrupted = [],
    keepPartial = false,
    goOn = [],
    accept = [],
  }: ResumeChoices,
  unresolved: Map<string, string>,
  superseded: Set<string>,
): Command[] {
  const commands: Command[] = [];
  const unconfirmed: string[] = [];
  const problems = [...retry, ...confirmInterrupted, ...goOn, ...accept]
    .filter((id) => !state.tasks.has(id) && !superseded.has(id))
    .map((id) => `Run ${state.run} has no task ${id}.`);
  for (const [id, task] of state.tasks) {
    if (superseded.has(id)) continue;
    const status = taskStatus(task);
    const send = (kind: 'retry' | 'accept') => commands.push({ kind, task: id });
    if (accept.includes(id)) send('accept');
    else if (goOn.includes(id)) {
      if (status === 'interrupted' || status === 'failed')
        commands.push({ kind: 'tell', task: id, text: GO_ON });
      else problems.push(`Task ${id} is ${status}, so there is nothing to carry on.`);
    } else if (retry.includes(id)) {
      if (phaseOf(task).kind !== 'held')
        problems.push(`Task ${id} is ${status}, so there is nothing to retry.`);
      else if (status === 'interrupted' && !confirmInterrupted.includes(id)) unconfirmed.push(id);
      else send('retry');
    } else if (task.phase.kind !== 'held') continue;
    else if (status === 'interrupted') {
      if (confirmInterrupted.includes(id)) send(keepPartial ? 'accept' : 'retry');
      else unconfirmed.push(id);
    } else if (unresolved.has(id)) {
      if (!repairFor(state, task))
        problems.push(`The conflict in task ${id} is not resolved: ${unresolved.get(id)}`);
    } else if (status === 'conflict') send('accept');
  }
  if (unconfirmed.length > 0) {
    problems.push(
      `Interrupted, with work that may be partial: task ${unconfirmed.join(', ')}. To carry on where each stopped, pass --go-on ${unconfirmed.join(' ')}. To start clean, with that work saved, pass --confirm-interrupted-tasks ${unconfirmed.join(' ')}. Add --keep-partial to land what is there.`,
    );
  }
  if (problems.length > 0) throw new Refusal(problems.map((message) => ({ message })));
  return commands;
}
