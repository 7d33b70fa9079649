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
import type { TaskState } from '../core/task';

/**
 * The first is used unless a hook refuses it. The last suits Conventional Commits. Where the task
 * `hasCommits`, one of those bears the plan's message already.
 */
export function commitMessages(
  run: Run,
  state: TaskState,
  fromAgent?: string,
  hasCommits = false,
): [string, ...string[]] {
  const { id, name } = state.task;
  const title = name || id;
  const offered = [
    fromAgent,
    hasCommits ? undefined : state.task.commitMessage,
    run.config.planloom.commitMessage?.replace(/\{(id|name)\}/g, (_, key) =>
      key === 'id' ? id : title,
    ),
  ].flatMap((message) => (message?.trim() && !message.includes(HIDDEN) ? message : []));
  const own = title === id ? `Task ${id}` : `Task ${id}: ${title}`;
  const summary = title.toLowerCase().slice(0, 65);
  const conventional = `chore: ${summary.replace(/[.\s]+$/, '')}`;
  const fallbacks = [own, state.task.commitMessage ?? own, conventional];
  const [first = own, ...rest] = unique([...offered, ...fallbacks]);
  return [first, ...rest];
}

/** Commits what is staged, but for the `leftOut` paths. */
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
