import { createInterface } from 'node:readline';
import { Refusal } from '../engine/base/refusal';
import { tell } from './output/terminal';

/** Gives the answer in lower case; `y` for yes. Ctrl-C and the end of input answer nothing. */
export async function askApproval(question: string): Promise<string> {
  // With stderr redirected, the user would be approving something they cannot see.
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new Refusal('There is no terminal to ask for approval. Pass --yes to approve this run.');
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | null>((resolve) => {
    terminal.on('close', () => resolve(null)).question(question, resolve);
  });
  terminal.close();
  if (answer === null) tell(['']);
  return (answer ?? '').trim().toLowerCase().replace(/^yes$/, 'y');
}
