import { execa } from 'execa';
import { listOf } from '../../engine/api/basics';
import { openTask, showRun, unseenChanges } from '../../engine/api/runs';
import { canAsk } from '../approval';
import { interruptible } from '../command';
import { send, type SteerOptions } from '../follow';
import { print, printJson, tell } from '../output/terminal';

const DONE = {
  accept: 'is accepted',
  retry: 'starts again, with its work saved',
  stop: 'is stopped, with its work kept',
  skip: 'is skipped',
};

export const taskTell = (task: string, words: string[], options: SteerOptions) =>
  send({ kind: 'tell', task, text: words.join(' ') }, `Task ${task} has your message.`, options);

const commandFor = (kind: keyof typeof DONE) => (task: string, options: SteerOptions) =>
  send({ kind, task }, `Task ${task} ${DONE[kind]}.`, options);

export async function accept(task: string, options: SteerOptions) {
  const unseen = await unseenChanges(await showRun({ run: options.run }), task);
  if (unseen.length > 0)
    tell([`This also lands what was changed in its worktree: ${listOf(unseen)}.`]);
  return commandFor('accept')(task, options);
}

export const retry = commandFor('retry');
export const stop = commandFor('stop');
export const skip = commandFor('skip');

export async function taskOpen(id: string, options: { run?: string; json?: boolean }) {
  const { env, line, ...opening } = await openTask(process.cwd(), options.run, id);
  const { run, agent, session, command, folder } = opening;
  if (options.json) return printJson(opening);
  if (!canAsk())
    return print([`There is no terminal to open it in. In ${folder}, run:`, `  ${line}`]);

  tell([
    session
      ? `Opening the session of task ${id} in ${folder}. What you spend there is outside the run's caps.`
      : `The agent "${agent}" has no session to open, so this is a shell in ${folder}. Leave it with exit.`,
  ]);
  const [program = '', ...args] = command;
  const place = { cwd: folder, env, extendEnv: false, stdio: 'inherit' } as const;
  // The child program owns the terminal now, so Ctrl-C must not end this process.
  const result = await interruptible(() => execa(program, args, { ...place, reject: false }));
  // A shell returns the exit code of its last command, so a non-zero code is not a failure.
  if (result.failed && (session || result.code)) throw new Error(result.shortMessage);
  tell([
    '',
    `To check and land the worktree as it is: planloom task accept ${id} --run ${run}`,
    `To have its agent continue: planloom task tell ${id} ... --run ${run}`,
  ]);
}

export const landWith = (task: string, later: string, options: SteerOptions) =>
  send(
    { kind: 'land-with', task, with: later },
    `Task ${task} will land together with task ${later}.`,
    options,
  );
