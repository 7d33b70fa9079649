// What Planloom itself says to an agent at the start of a further turn.
import { listOf, tasksLabel } from '../../base/words';
import type { Finding } from './events';
import { problemOf, type Failure, type Message, type TaskState } from './task';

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

export const afterNeeds = (ids: string[]) =>
  `You reported that you were waiting for ${tasksLabel(ids)}. That wait is over, and your worktree has been brought up to date. Continue the task.`;

/** Tells an agent why it gets an automatic retry. */
export function beforeRetry(task: TaskState): Message {
  const [failure, conflict, wait] = [
    problemOf(task, 'failure'),
    problemOf(task, 'conflict'),
    problemOf(task, 'wait'),
  ];
  if (failure) return afterFailure(failure);
  const tell = (text: string): Message => ({ cause: 'failure', text });
  if (conflict) {
    const what = conflict.rejection
      ? `Your resolution of the conflict was rejected, because ${conflict.rejection}.`
      : 'Your work conflicts with work that landed while you were on this task.';
    return tell(`${what} Resolve the conflict, and keep the edits of both sides.`);
  }
  const what = wait
    ? `Your last turn ended like this:\n\n${wait.message}`
    : 'Your work lands together with that of other tasks, and together they do not pass.';
  return tell(
    `${what}\n\nYour worktree then lacked some tasks that the plan puts before this one. It has them now, so check your work against them, and finish the task.`,
  );
}

export const askForFinalChanges = (findings: Finding[]) =>
  `Your task has landed, and a reviewer has now read the whole result. These findings are in code that you wrote:\n\n${describeFindings(findings)}\n\nFix each one, or say in your report why it is not a problem.`;
