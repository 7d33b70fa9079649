import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listOf } from '../../base/words';
import {
  ABSENT,
  changesBetween,
  commitsBetween,
  pathsOf,
  stageAll,
  SUBMODULE,
  type Change,
  type Commit,
  type Status,
} from '../../git/changes';
import type { Git } from '../../git/git';
import { branchRef, isAncestor } from '../../git/refs';
import { gitOnDisk, snapshot, statusOnDisk } from '../../git/snapshot';
import { hasSubmodules, holdsOwnWork } from '../../git/submodules';
import { commitTree, lacksSignature, messagesOf, overlay, stageFiles } from '../../git/trees';
import { removeStaleLocks, statsOf, unfinishedOperation } from '../../git/worktrees';
import { fixable, TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import type { TaskState } from '../core/task';
import { commitStaged } from './commit';
import { refuseUnmerged } from './inspect';
import { corrections, setUpPaths, type LeftOut } from './left-out';
import { landingWith, ignoredWork, noteIgnored } from './ignored-work';
import type { Collected, Collecting } from './task-worktree';
import { repairRepository } from './watch';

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
  { inspect, message }: Collecting,
): Promise<Collected> {
  const { folder, base, branch } = checkout;
  requireWorktree(folder);
  const git = gitOnDisk(run.repository, folder);
  removeStaleLocks(run.repository, folder, branch);
  await repairRepository(run);
  const operation = unfinishedOperation(run.repository, folder);
  if (operation) {
    throw fixable(task, `The agent left a ${operation} unfinished.`);
  }
  const status = await statusOnDisk(run.repository, git);
  await refuseUnmerged(task, git, base, status);
  const content = async () => (await snapshot(run.repository, folder, { tracked: base })).tree;
  const leftOut = await setUpPaths(run, folder, content, task.task.writes);
  const dirty = status.dirty.filter((path) => !leftOut(path));
  refuseNested(task, [...dirty.filter((path) => path.endsWith('/')), ...status.dirtySubmodules]);
  if (status.branch !== branch) await returnToBranch(git, status, branch);

  const written = ignoredWork(run, folder, status.ignored);
  // An ignored file that the base commit has was untracked by the agent on purpose, so it is not
  // added again.
  const forced = await absentFrom(
    git,
    base,
    await landingWith(run, checkout, [task.task], written),
  );
  const uncommitted = [...dirty, ...forced];
  await inspect({ folder, base, head: status.head, uncommitted, leftOut });
  if (uncommitted.length > 0) {
    await stageAll(git, status);
    await stageFiles(git, forced);
    await commitStaged(run, task, git, {
      leftOut: new Set(status.dirty.filter(leftOut)),
      message,
      hasCommits: status.head !== base,
    });
  }
  const landing = new Set(forced);
  noteIgnored(
    run,
    task.task,
    forced,
    written.filter((path) => !landing.has(path)),
  );

  let commits = await commitsBetween(git, base, 'HEAD');
  const descends = commits.length > 0 ? commits[0]?.parents[0] === base : status.head === base;
  if (!descends && !(await isAncestor(git, base, 'HEAD'))) throw lostAncestry(base);
  const suspect = ({ path }: Change) => leftOut(path) || path === run.state.spec.planPath;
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

function requireWorktree(folder: string): void {
  if (statsOf(join(folder, '.git'))?.isFile()) return;
  const message = existsSync(folder)
    ? `The .git file in ${folder} was removed or replaced, so that is no longer a worktree. Its files are saved when the task runs again.`
    : `The worktree ${folder} was deleted while the agent was at work.`;
  throw new TaskFailure('other', message);
}

async function absentFrom(git: Git, sha: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return paths;
  const held = new Set(await git.list(['ls-tree', '-r', '-z', '--name-only', sha]));
  return paths.filter((path) => !held.has(path));
}

const lostAncestry = (sha: string) =>
  new TaskFailure('ancestry_violation', `The agent's work does not descend from ${sha}.`);

/** The engine must never commit on a branch that an agent merely switched to. */
async function returnToBranch(git: Git, { head }: Status, branch: string): Promise<void> {
  const left = await git.ask(['rev-parse', '--quiet', '--verify', branchRef(branch)]);
  if (left && !(await isAncestor(git, left, head))) throw lostAncestry(left);
  await git.run(['checkout', '-q', '-B', branch]);
}

/** The submodule paths that point to commits which exist only inside this worktree. */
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
  throw fixable(
    task,
    `The agent's work in ${listOf(paths)} lies in a git repository of its own, so it cannot land on this one's branch. Remove that folder's .git, or commit and push the work from inside it.`,
  );
}

/** Rewrites the commits without the `leftOut` paths, signed if need be. One left empty is dropped. */
async function rewrite(
  run: Run,
  git: Git,
  base: string,
  commits: Commit[],
  { leftOut, signs }: { leftOut: LeftOut; signs: boolean },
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
