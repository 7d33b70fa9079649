// What Planloom itself says to an agent at the start of a further turn.
import { listOf } from '../../base/words';
import type { Finding } from './events';
import type { Failure, Message } from './task';

export const afterFailure = ({ message }: Failure): Message => ({
  cause: 'failure',
  text: `Your work on this task did not pass:\n\n${message}\n\nFix the cause. Do not weaken a check to make it pass.`,
});

export const AFTER_LIMIT: Message = {
  cause: 'limit',
  text: 'A limit cut your last turn short, and it has passed. Continue the task from where you stopped.',
};

export const GO_ON = 'Continue the task from where you stopped.';

export const ASK_FOR_REPORT =
  'Your last message had no closing report. Change nothing more, and answer with that report alone, true to where the task stands.';

export const askForFiles = (missing: string[]) =>
  `The task says to create ${listOf(missing)}, which you have not. Create what is missing, or say under "concerns" why it is not needed.`;

export const AFTER_REBASE =
  'You started on the work of other tasks before it had landed, and that work has changed or was left out. Check that yours still holds, and fix it where it does not.';

export const describeFindings = (findings: Finding[]) =>
  findings
    .map(
      ({ file, line, message }) =>
        `- ${file ? `${file}${line ? `:${line}` : ''}: ` : ''}${message}`,
    )
    .join('\n');

export const askForChanges = (findings: Finding[]) =>
  `A reviewer asks for changes:\n\n${describeFindings(findings)}\n\nFix each one, or say in your report why it is not a problem.`;
