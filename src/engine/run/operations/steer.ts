import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../base/refusal';
import { whyUnresolved } from '../conflicts/resolution';
import type { Steering } from '../core/activity';
import { requireEffect } from '../core/commands';
import { inBackground } from '../driver/background';
import { Inbox } from '../storage/inbox';
import { readState } from '../storage/journal';
import { findRun, hasEngine, isUnapproved, refuseFromJob, type StoredRun } from '../storage/runs';
import { isPlanEdited } from '../view/plan-edits';
import type { Proposal } from '../view/proposal';
import type { RunHandle } from '../view/run-view';
import { approveImport } from './import';
import { proposeAgain } from './propose';
import { proposeResume, resumeRun } from './resume';

interface Resuming {
  /** Asked only if the run must be resumed, and its plan or config has changed. */
  approve?: (changed: Proposal) => boolean | Promise<boolean>;
  /** If the run must be resumed, a background process drives it, and no handle is returned. */
  detach?: boolean;
}

const POLL_MS = 50;
/**
 * How long to wait for an answer beyond `killGraceMs`. A suspended engine keeps its lock but never
 * answers.
 */
const PATIENCE_MS = 300_000;

/**
 * Sends commands to a run, and throws a `Refusal` if one is not allowed. Returns null once a live
 * engine, in any process, has applied them. A run that had ended is resumed, and its handle returned.
 */
export async function steer(
  path: string,
  runId: string | undefined,
  commands: Steering[],
  resuming: Resuming = {},
): Promise<RunHandle | null> {
  const stored = await findRun(path, runId);
  const { folder, state } = stored;
  refuseFromJob(dirname(folder));
  await requireResolved(stored, commands);
  let left = commands;
  for (;;) {
    if (hasEngine(folder)) left = await sendToEngine(stored, left);
    if (left.length === 0) return null;
    if (left.every(({ kind }) => kind === 'pause') && readState(folder)?.outcome) {
      throw new Refusal(`Run ${state.run} is not running.`);
    }
    try {
      return await resumeWith(stored, left, resuming);
    } catch (error) {
      // Another process resumed it first, and will take the commands.
      if (!(error instanceof Refusal && hasEngine(folder))) throw error;
    }
  }
}

/** Returns the commands that the engine had not answered when it ended. */
async function sendToEngine<T extends Steering>({ folder, state }: StoredRun, commands: T[]) {
  const inbox = new Inbox(folder);
  const now = readState(folder) ?? state;
  // A halting run may interrupt its tasks before it reads the commands, so they cannot be checked
  // against its current state.
  if (!now.halt) requireEffect(now, commands);

  const sent = new Map(commands.map((command) => [inbox.send(command), command]));
  const deadline = Date.now() + state.spec.config.planloom.killGraceMs + PATIENCE_MS;
  while ([...sent.keys()].some(inbox.holds) && hasEngine(folder)) {
    if (Date.now() > deadline) {
      throw new Error(`Run ${state.run} has not answered yet. It acts on the command when it can.`);
    }
    await sleep(POLL_MS);
  }
  for (const id of sent.keys()) inbox.remove(id);
  const answers = (readState(folder) ?? state).commands;
  const refused = [...sent.keys()].flatMap((id) => answers.get(id) ?? []);
  if (refused.length > 0) throw new Refusal(refused.map((message) => ({ message })));
  return [...sent].flatMap(([id, command]) => (answers.has(id) ? [] : [command]));
}

async function resumeWith(stored: StoredRun, commands: Steering[], { approve, detach }: Resuming) {
  const { state } = stored;
  const proposal = await proposeResume(state.spec.checkout, state.run, { forCommands: true });
  // An amendment is itself the approval of what has changed.
  const changed = commands.some(({ kind }) => kind === 'amend') ? null : proposal.changed;
  const ids = (changed?.spec ?? state.spec).tasks.map(({ id }) => id);
  // Task ids are checked first, so that the user is not asked to approve a change for a command
  // that would then be refused.
  for (const command of commands) {
    if (!('task' in command) || ids.includes(command.task)) continue;
    throw new Refusal(`Run ${state.run} has no task ${command.task}.`);
  }
  if (state.outcome === 'succeeded') await requireApprovedText(stored, commands);
  if (!changed && isUnapproved(state.spec)) await approveImport(stored, approve);
  if (changed && (await approve?.(changed)) !== true) {
    throw new Refusal(
      'The plan or the config changed, and that was not approved. Nothing was done.',
    );
  }
  if (!detach) return resumeRun({ ...proposal, changed }, commands);
  await inBackground({ kind: 'resume', proposal: { ...proposal, changed }, request: commands });
  return null;
}

/** A run that has succeeded keeps its approved plan, so a retry would not get a task's edited text. */
async function requireApprovedText(stored: StoredRun, commands: Steering[]) {
  const { folder, state } = stored;
  const retried = commands.flatMap((command) => (command.kind === 'retry' ? command.task : []));
  if (retried.length === 0 || !isPlanEdited(folder, state)) return;
  for (const { id, textHash } of (await proposeAgain(stored)).spec.tasks) {
    if (!retried.includes(id) || textHash === state.tasks.get(id)?.task.textHash) continue;
    throw new Refusal(
      `Task ${id} has been edited in the plan. Approve that with \`planloom runs amend ${state.run}\`, and then retry it.`,
    );
  }
}

async function requireResolved(stored: StoredRun, commands: Steering[]) {
  for (const command of commands) {
    const task = command.kind === 'accept' && stored.state.tasks.get(command.task);
    const reason = task && (await whyUnresolved(stored, task, stored.state.tipSha));
    if (reason)
      throw new Refusal(`The conflict in task ${task.task.id} is not resolved: ${reason}.`);
  }
}
