import { createInterface } from 'node:readline';
import { Refusal } from '../engine/api/basics';
import type { Proposal } from '../engine/api/runs';
import { Declined } from './command';
import { proposalLines } from './output/proposal';
import { tell } from './output/terminal';

/** Asking needs a terminal on stderr too, or the user could not see the question. */
export const canAsk = () => process.stdin.isTTY && process.stderr.isTTY;

/** Reads one line of input. Returns '' on Ctrl-C, at the end of input, or if `signal` aborts. */
export async function askLine(question: string, signal?: AbortSignal, typed = ''): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  const answer = await new Promise<string | null>((resolve) => {
    terminal.on('close', () => resolve(null)).question(question, resolve);
    if (typed) terminal.write(typed);
  });
  terminal.close();
  if (answer === null) tell(['']);
  return (answer ?? '').trim();
}

/** Returns the answer in lower case, with `yes` shortened to `y`. */
export async function askApproval(question: string): Promise<string> {
  if (!canAsk()) {
    throw new Refusal('There is no terminal to ask for approval. Pass --yes to approve this run.');
  }
  return (await askLine(question)).toLowerCase().replace(/^yes$/, 'y');
}

/** Shows a plan or a config that changed during a halt. It throws unless the user approves. */
export async function approveChanges(changed: Proposal, yes = false) {
  tell([
    'The plan or the config has changed, or this run has not been approved on this machine.',
    '',
    ...proposalLines(changed),
  ]);
  if (yes || (await askApproval('Continue with this proposal? [y/N] ')) === 'y') return true;
  throw new Declined();
}
