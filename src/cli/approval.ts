import { createInterface } from 'node:readline';
import { Refusal } from '../engine/api/basics';
import type { Proposal } from '../engine/api/runs';
import { Declined } from './command';
import { proposalLines } from './output/proposal';
import { tell } from './output/terminal';

/** With stderr redirected, the user would be answering something that they cannot see. */
export const canAsk = () => process.stdin.isTTY && process.stderr.isTTY;

/** Ctrl-C, the end of input and `signal` answer nothing. */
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

/** Returns the answer in lower case; `y` for yes. */
export async function askApproval(question: string): Promise<string> {
  if (!canAsk()) {
    throw new Refusal('There is no terminal to ask for approval. Pass --yes to approve this run.');
  }
  return (await askLine(question)).toLowerCase().replace(/^yes$/, 'y');
}

/** Shows a plan or a config that changed during a halt. It throws unless the user approves. */
export async function approveChanges(changed: Proposal, yes = false) {
  tell([
    'The plan or the config is not what was last approved for this run on this machine.',
    '',
    ...proposalLines(changed),
  ]);
  if (yes || (await askApproval('Continue with this proposal? [y/N] ')) === 'y') return true;
  throw new Declined();
}
