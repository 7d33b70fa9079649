import type { Command } from 'commander';
import { debug } from '../engine/base/log';
import { messageOf, Refusal, type Problem } from '../engine/base/refusal';
import { logIfDebugging } from '../engine/run/operations/log';
import { Declined, EXIT, type ExitCode } from './exit';
import { problemLine } from './output/diagnostics';
import { printJson, tell } from './output/terminal';

/** Takes the command's arguments, then its options. */
type Perform = (...args: never[]) => Promise<ExitCode | void> | ExitCode | void;

/** An action that loads its command only when it is chosen, and turns its end into an exit code. */
export const lazily = (load: () => Promise<{ default: Perform }>) =>
  async function (this: Command): Promise<void> {
    const options = this.optsWithGlobals();
    logIfDebugging();
    debug(`Command: ${this.name()}`);
    try {
      const { default: perform } = await load();
      const args = [...(this.processedArgs as unknown[]), options] as never[];
      process.exitCode = (await perform(...args)) ?? EXIT.done;
    } catch (error) {
      process.exitCode = reportFailure(error, options.json === true);
    }
  };

function reportFailure(error: unknown, json: boolean): ExitCode {
  const refused = error instanceof Refusal;
  const problems: Problem[] = refused ? error.problems : [{ message: messageOf(error) }];
  if (error instanceof Declined) tell([error.message]);
  else tell(problems.map((problem) => problemLine(problem, 'error')));
  if (problems.some(({ code }) => code === 'locked'))
    tell(['To run beside a run, add --alongside.']);
  debug('The command failed', error);
  if (json) {
    const flat = problems.map(({ place, ...problem }) => ({ ...problem, ...place }));
    printJson({ error: messageOf(error), problems: flat });
  }
  return refused ? EXIT.refused : EXIT.failed;
}
