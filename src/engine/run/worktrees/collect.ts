import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listOf } from '../../base/words';
import {
  ABSENT,
  changesBetween,
  commitsBetween,
  pathsOf,
  stageAll,
  statusOf,
  SUBMODULE,
  type Change,
  type Commit,
  type Status,
} from '../../git/changes';
import { GitError, type Git } from '../../git/git';
import { commitWithHooks, runsCommitHooks } from '../../git/hooks';
import { branchRef, isAncestor } from '../../git/refs';
import { snapshot } from '../../git/snapshot';
import { hasSubmodules, holdsOwnWork } from '../../git/submodules';
import { lacksSignature, commitTree, messagesOf, overlay } from '../../git/trees';
import { removeStaleLocks, unfinishedOperation } from '../../git/worktrees';
import { asTaskFailure, carryOn, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import { usesContainers } from '../core/runner';
import type { TaskState } from '../core/state';
import { refuseLeaks } from './leaks';
import { corrections, setUpPaths } from './left-out';
import { commitMessage, type Collected } from './task-worktree';

interface TaskCheckout {
  folder: string;
  base: string;
  branch: string;
}

/** Commits what an agent left in its own worktree, and checks that the result can land. */
export async function collectCommits(
  run: Run,
  task: TaskState,
  checkout: TaskCheckout,
): Promise<Collected> {
  const { folder, base, branch } = checkout;
  const git = run.git.at(folder);
  removeStaleLocks(run.repository, folder, branch);
  const operation = unfinishedOperation(run.repository, folder);
  if (operation) {
    throw new TaskFailure('other', `The agent left a ${operation} unfinished.`, carryOn(task));
  }
  const status = await statusOf(git);
  refuseNested(task, [...status.dirty.filter((p) => p.endsWith('/')), ...status.dirtySubmodules]);
  if (status.branch !== branch) await returnToBranch(git, status, branch);

  const content = async () => (await snapshot(run.repository, folder, { tracked: base })).tree;
  const leftOut = await setUpPaths(run, folder, content);
  for (const path of task.task.writes) {
    if (!run.state.setUps.get(folder)?.included.includes(path)) leftOut.delete(path);
  }
  const uncommitted = status.dirty.filter((path) => !leftOut.has(path));
  await refuseLeaks(run, task, { folder, base, head: status.head, uncommitted, leftOut });
  if (uncommitted.length > 0) {
    await stageAll(git, status);
    const fromSetUp = status.dirty.filter((path) => leftOut.has(path));
    await commitStaged(run, task, git, fromSetUp);
  }

  let commits = await commitsBetween(git, base, 'HEAD');
  const descends = commits.length > 0 ? commits[0]?.parents[0] === base : status.head === base;
  if (!descends && !(await isAncestor(git, base, 'HEAD'))) throw lostAncestry(base);
  const suspect = ({ path }: Change) => leftOut.has(path) || path === run.state.spec.planPath;
  const signs = await lacksSignature(git, base, status.head);
  if (signs || commits.some(({ changes }) => changes.some(suspect))) {
    await rewrite(run, git, base, commits, { leftOut, signs });
    commits = await commitsBetween(git, base, 'HEAD');
  }
  const tip = commits.at(-1)?.sha ?? base;
  const [only] = commits.length === 1 ? commits : [];
  const changes = only?.changes ?? (await changesBetween(git, base, tip));
  refuseNested(task, await unreachablePointers(git, changes));
  return { folder, base, tip, commits, changed: pathsOf(changes) };
}

const lostAncestry = (sha: string) =>
  new TaskFailure('ancestry_violation', `The agent's work does not descend from ${sha}.`);

/** The engine must never commit on a branch that an agent merely switched to. */
async function returnToBranch(git: Git, { head }: Status, branch: string): Promise<void> {
  const left = await git.ask(['rev-parse', '--quiet', '--verify', branchRef(branch)]);
  if (left && !(await isAncestor(git, left, head))) throw lostAncestry(left);
  await git.run(['checkout', '-q', '-B', branch]);
}

async function commitStaged(run: Run, task: TaskState, git: Git, leftOut: string[]) {
  if (leftOut.length > 0) {
    const from = ['--pathspec-from-file=-', '--pathspec-file-nul'];
    const options = { input: leftOut.join('\0'), env: { GIT_LITERAL_PATHSPECS: '1' } };
    await git.run(['reset', '-q', ...from], options);
  }
  // A hook may be a file that the agent wrote, which must not run outside its container.
  const hooks = !usesContainers(run.config) && (await runsCommitHooks(run.repository, git));
  const timeoutMs = run.config.concurrency.perSubagentTimeoutMs;
  const input = commitMessage(task);
  try {
    if (hooks) await run.hookQueue(() => commitWithHooks(git, input, timeoutMs));
    else await git.run(['commit', '-q', '--cleanup=whitespace', '--file=-'], { input });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // A file that differs only in its line endings looks changed until it is added.
    if ((await statusOf(git)).dirty.every((path) => leftOut.includes(path))) return;
    const { message } = asTaskFailure(error, 'other');
    throw new TaskFailure(
      'other',
      `The agent's work could not be committed. ${message}`,
      carryOn(task),
    );
  }
}

/** Rewrites the commits without the `leftOut` paths, signed if need be. One left empty is dropped. */
async function rewrite(
  run: Run,
  git: Git,
  base: string,
  commits: Commit[],
  { leftOut, signs }: { leftOut: Set<string>; signs: boolean },
) {
  let [tip, rewritten] = [base, signs];
  for (const { sha, parents, changes } of commits) {
    const entries = await corrections(run, await changesBetween(git, base, sha), leftOut);
    rewritten ||= entries.length > 0;
    if (!rewritten) {
      tip = sha;
      continue;
    }
    const tree = await overlay(git, sha, entries);
    if (changes.length > 0 && (await changesBetween(git, tip, tree)).length === 0) continue;
    const message = await messagesOf(git, '-1', sha);
    tip = await commitTree(git, {
      tree,
      parents: [tip, ...parents.slice(1)],
      message,
      authorOf: sha,
    });
  }
  if (!rewritten) return;
  await git.run(['reset', '-q', tip, '--']);
  const { planPath } = run.state.spec;
  if (planPath) await git.ask(['checkout-index', '--force', '--', planPath]);
}

/** Pointers to commits that exist only inside this worktree. */
async function unreachablePointers(git: Git, changes: Change[]): Promise<string[]> {
  const paths: string[] = [];
  for (const { path, mode, before } of changes) {
    const inner = join(git.cwd, path);
    if (mode !== SUBMODULE || !existsSync(join(inner, '.git'))) continue;
    const unlisted = before.mode === ABSENT && !hasSubmodules(git.cwd);
    if (unlisted || (await holdsOwnWork(git.at(inner), null))) paths.push(path);
  }
  return paths;
}

function refuseNested(task: TaskState, paths: string[]): void {
  if (paths.length === 0) return;
  throw new TaskFailure(
    'other',
    `The agent's work in ${listOf(paths)} lies in a git repository of its own, so it cannot land on this one's branch. Remove that folder's .git, or commit and push the work from inside it.`,
    carryOn(task),
  );
}
