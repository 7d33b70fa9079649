import type { Command } from 'commander';
import { messageOf, Refusal, type Problem } from '../engine/api/basics';
import { debug, logIfDebugging } from '../engine/api/log';
import { problemJson, problemLine } from './output/diagnostics';
import { printJson, tell } from './output/terminal';

export const EXIT = {
  done: 0,
  /** `check` found errors, or a run halted. */
  failed: 1,
  /** Nothing was started. */
  refused: 2,
  /** `runs wait` reached its timeout, and the run is still going. */
  timedOut: 3,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** The user declined to approve. It ends the command, but is not printed as an error. */
export class Declined extends Refusal {
  constructor() {
    super('Not approved. Nothing was started.');
  }
}

/** Takes the command's arguments, then its options. */
type Perform = (...args: never[]) => Promise<ExitCode | void> | ExitCode | void;

/**
 * Creates a commander action that imports the command's module only when the command is run, and
 * turns its result or error into an exit code.
 */
export const lazily = <Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Perform>>,
  name: Name,
) =>
  async function (this: Command): Promise<void> {
    const options = this.optsWithGlobals();
    logIfDebugging();
    debug(`Command: ${this.name()}`);
    try {
      const perform: Perform = (await load())[name];
      const args = [...(this.processedArgs as unknown[]), options] as never[];
      process.exitCode = (await perform(...args)) ?? EXIT.done;
    } catch (error) {
      process.exitCode = reportFailure(error, options.json === true);
    }
  };

const problemsOf = (error: unknown): Problem[] =>
  error instanceof Refusal ? error.problems : [{ message: messageOf(error) }];

export const failureJson = (error: unknown) => ({
  error: messageOf(error),
  problems: problemsOf(error).map(problemJson),
});

function reportFailure(error: unknown, json: boolean): ExitCode {
  const refused = error instanceof Refusal;
  const problems = problemsOf(error);
  if (error instanceof Declined) tell([error.message]);
  else tell(problems.map((problem) => problemLine(problem, 'error')));
  if (problems.some(({ code }) => code === 'locked'))
    tell(['To start this run while the other one continues, add --alongside.']);
  debug('The command failed', error);
  if (json) printJson(failureJson(error));
  return refused ? EXIT.refused : EXIT.failed;
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/**
 * Turns Ctrl-C into a request to stop gracefully, so that agents are stopped and their work is
 * kept. A second Ctrl-C does not force an exit, because under `npx` and `npm run` one keypress
 * delivers the signal twice.
 */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}
