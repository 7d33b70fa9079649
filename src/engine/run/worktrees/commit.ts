// The commit that the engine makes of what an agent left uncommitted.
import { unique } from '../../base/collections';
import { HIDDEN } from '../../base/secrets';
import { changesBetween, statusOf } from '../../git/changes';
import { GitError, type Git } from '../../git/git';
import { commitWithHooks, MessageRefused, runsCommitHooks } from '../../git/hooks';
import { stageEntries } from '../../git/trees';
import { asTaskFailure, fixable } from '../context/failure';
import type { Run } from '../context/run';
import { usesContainers } from '../core/spec';
import type { Message, TaskState } from '../core/task';
import { remarkIn } from '../view/history';

/**
 * The commit messages to try, in order, until the `commit-msg` hook accepts one. The last follows
 * Conventional Commits. If the task `hasCommits`, the plan's message is not preferred, since one of
 * those commits already has it.
 */
export function commitMessages(
  run: Run,
  state: TaskState,
  fromAgent?: string,
  hasCommits = false,
): [string, ...string[]] {
  const { id, name, commitMessage } = state.task;
  const addition = describeAddition(state, hasCommits);
  const title = addition ?? (name || id);
  // The message that the agent gave for its earlier work does not describe an addition to it.
  const isStale =
    addition &&
    state.turns
      .slice(0, -1)
      .some(
        ({ reply }) =>
          reply?.report?.task_status === 'done' && reply.report.commit_message === fromAgent,
      );
  const offered = [
    isStale ? undefined : fromAgent,
    hasCommits || addition ? undefined : commitMessage,
    run.config.planloom.commitMessage?.replace(/\{(id|name)\}/g, (_, key) =>
      key === 'id' ? id : title,
    ),
  ].flatMap((message) => (message?.trim() && !message.includes(HIDDEN) ? message : []));
  const own = title === id ? `Task ${id}` : `Task ${id}: ${title}`;
  const summary = title.toLowerCase().slice(0, 65);
  const conventional = `chore: ${summary.replace(/[.\s]+$/, '')}`;
  const [first = own, ...rest] = unique([...offered, own, commitMessage ?? own, conventional]);
  return [first, ...rest];
}

const LONGEST_SUBJECT = 60;

/** Says what a commit adds to the task's earlier ones. Undefined for the task's own work. */
function describeAddition({ followUp, turns }: TaskState, hasCommits: boolean): string | undefined {
  const told = turns.flatMap((turn) => turn.told);
  const isRequest = ({ cause }: Message) => cause === 'review' || cause === 'failure';
  const fix = hasCommits
    ? told.findLast(({ cause }) => cause !== 'report' && cause !== 'limit')
    : undefined;
  if (fix && isRequest(fix))
    return fix.cause === 'review' ? subjectOf('Address review', fix) : 'Fix what failed';
  if (!followUp) return undefined;
  return subjectOf(
    'Follow-up',
    followUp[0] ?? told.findLast(({ cause }) => cause === 'final_review'),
  );
}

/** The start of what a person or a reviewer asked for, after a prefix. */
function subjectOf(prefix: string, request: Message | undefined): string {
  const [remark] = request ? remarkIn(request) : [];
  // A finding starts with a bullet, and often with its file and line.
  const [sentence = ''] = (remark?.text ?? '')
    .trim()
    .replace(/^- (\S+: )?/, '')
    .split(/\.\s|\.$|[\r\n]/, 1);
  const subject = `${prefix}: ${sentence}`;
  if (!sentence || sentence.includes(HIDDEN)) return prefix;
  if (subject.length <= LONGEST_SUBJECT) return subject;
  return `${subject.slice(0, LONGEST_SUBJECT).replace(/:?\s+\S*$/, '')}…`;
}

/** Commits what is staged, except the `leftOut` paths. */
export async function commitStaged(
  run: Run,
  task: TaskState,
  git: Git,
  {
    leftOut,
    message,
    hasCommits,
  }: { leftOut: Set<string>; message?: string; hasCommits?: boolean },
) {
  if (leftOut.size > 0) {
    const staged = await changesBetween(git, 'HEAD', await git.run(['write-tree']));
    await stageEntries(
      git,
      staged.flatMap(({ path, before }) => (leftOut.has(path) ? before : [])),
    );
  }
  const { repository, config } = run;
  const messages = commitMessages(run, task, message, hasCommits);
  try {
    // A hook may be a file that the agent wrote, which must not run outside its container.
    if (!usesContainers(config) && (await runsCommitHooks(repository, git))) {
      const timeoutMs = config.concurrency.perSubagentTimeoutMs;
      await run.hookQueue(() => commitWithHooks(repository, git, messages, timeoutMs));
    } else
      await git.run(['commit', '-q', '--cleanup=whitespace', '--file=-'], { input: messages[0] });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // A file that differs only in its line endings looks changed until it is added.
    if ((await statusOf(git)).dirty.every((path) => leftOut.has(path))) return;
    const cause =
      error instanceof MessageRefused
        ? 'The commit-msg hook refused every message. Give the task a `git commit -m` step, or set planloom.commitMessage. '
        : '';
    throw fixable(
      task,
      `The agent's work could not be committed. ${cause}${asTaskFailure(error, 'other').message}`,
    );
  }
}
