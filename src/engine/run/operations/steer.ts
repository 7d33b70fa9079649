import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../base/refusal';
import { obstacleTo } from '../conflicts/resolution';
import type { Amendment, Command } from '../core/command';
import { requireEffect } from '../core/steering';
import { Inbox } from '../storage/inbox';
import { readState } from '../storage/journal';
import { findRun, hasEngine, type StoredRun } from '../storage/runs';
import type { Proposal } from '../view/proposal';
import type { RunHandle } from '../view/run-view';
import { proposeResume, resumeRun } from './resume';

export interface SteerOptions {
  /** Asked only if the run must be resumed, and its plan or config has changed. */
  approve?: (changed: Proposal) => boolean | Promise<boolean>;
}

const POLL_MS = 50;
/** On top of the grace time. A suspended engine never answers, and is never displaced. */
const PATIENCE_MS = 300_000;

/**
 * Has a run act on the commands, or refuses with the cause. It gives null when a live engine has
 * taken them, in whichever process. A run that had ended is resumed, and this gives its handle.
 */
export async function steer(
  path: string,
  runId: string | undefined,
  commands: (Command | Amendment)[],
  { approve }: SteerOptions = {},
): Promise<RunHandle | null> {
  const stored = await findRun(path, runId);
  const { folder, state } = stored;
  await requireResolved(stored, commands);
  let left = commands;
  for (;;) {
    if (hasEngine(folder)) left = await handOver(stored, left);
    if (left.length === 0) return null;
    if (left.every(({ kind }) => kind === 'pause') && readState(folder)?.outcome) {
      throw new Refusal(`Run ${state.run} is not running.`);
    }
    try {
      return await resumeWith(stored, left, approve);
    } catch (error) {
      // Another process resumed it first, and will take the commands.
      if (!(error instanceof Refusal && hasEngine(folder))) throw error;
    }
  }
}

/** Gives the commands that the engine had not answered when it ended. */
async function handOver<T extends Command | Amendment>(
  { folder, state }: StoredRun,
  commands: T[],
) {
  const inbox = new Inbox(folder);
  const now = readState(folder) ?? state;
  // While it halts, what is running now may be interrupted by the time that it matters.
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

async function resumeWith(
  { state }: StoredRun,
  commands: (Command | Amendment)[],
  approve: SteerOptions['approve'],
) {
  const proposal = await proposeResume(state.spec.checkout, state.run, { forCommands: true });
  // An amendment is itself the approval of what has changed.
  const changed = commands.some(({ kind }) => kind === 'amend') ? null : proposal.changed;
  const ids = (changed?.spec ?? state.spec).tasks.map(({ id }) => id);
  // Nobody should be asked to approve a change for the sake of a mistyped id.
  for (const command of commands) {
    if (!('task' in command) || ids.includes(command.task)) continue;
    throw new Refusal(`Run ${state.run} has no task ${command.task}.`);
  }
  if (changed && (await approve?.(changed)) !== true) {
    throw new Refusal(
      'The plan or the config changed, and that was not approved. Nothing was done.',
    );
  }
  return resumeRun({ ...proposal, changed }, {}, commands);
}

async function requireResolved(
  { repository, folder, state }: StoredRun,
  commands: (Command | Amendment)[],
) {
  for (const command of commands) {
    const task = command.kind === 'accept' && state.tasks.get(command.task);
    if (!task || task.status !== 'conflict') continue;
    const obstacle = await obstacleTo(
      repository,
      { folder, state, featureTip: state.tipSha },
      task,
    );
    if (obstacle)
      throw new Refusal(`The conflict in task ${task.task.id} is not resolved: ${obstacle}.`);
  }
}
