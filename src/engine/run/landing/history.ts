import { changesBetween, commitsBetween } from '../../git/changes';
import { Git } from '../../git/git';
import { isPushed } from '../../git/refs';
import { replayExactly } from '../../git/replay';
import { needsNoMerging, transplant } from '../../git/transplant';
import { needsFirst } from '../../plan/graph/order';
import type { Run } from '../context/run';
import type { Move } from '../core/events';
import { needsOf, type RunState } from '../core/state';
import type { RunView } from '../view/run-view';
import type { Worktrees } from '../worktrees/worktrees';
import { ensureBranch } from './branch';

/** Plan order, dependencies first. */
export const inPlanOrder = (state: RunState) =>
  needsFirst([...state.tasks.values()], (task) => needsOf(state, task));

/**
 * Tasks land in the order in which they finish. This returns the move that puts their commits in
 * plan order, or null if they are to stay as they are. It throws if they cannot be reordered.
 */
export async function orderHistory(run: Run, worktrees: Worktrees): Promise<Move | null> {
  const { git, state } = run;
  const { baseSha, branch } = state.spec;
  const tasks = inPlanOrder(state);
  const wanted = tasks.flatMap(({ landed }) => landed);
  // Reordering would create intermediate commits that `verify` has never checked.
  if (run.config.planloom.verify) return null;
  // The history is not rewritten after a follow-up or a merge: a follow-up builds on everything
  // that had landed, and the user has seen those commits.
  if (wanted.length < 2 || state.hasFollowUps || state.mergedSha) return null;
  const old = await ensureBranch(run);
  const onBranch = new Map((await commitsBetween(git, baseSha, old)).map((c) => [c.sha, c]));
  const actual = [...onBranch.keys()];
  const ours = new Set(wanted);
  const from = actual.filter((sha) => ours.has(sha)).findIndex((sha, at) => sha !== wanted[at]);
  if (from === -1) return null;
  if (await isPushed(git, actual[from] ?? old)) throw new Error(`${branch} has been pushed.`);
  if (actual.length !== wanted.length || !actual.every((sha) => ours.has(sha))) {
    throw new Error(`${branch} holds commits of no task in the plan.`);
  }

  const onto = wanted[from - 1] ?? baseSha;
  const moving = wanted.slice(from).flatMap((sha) => onBranch.get(sha) ?? []);
  const replayed =
    (needsNoMerging([], moving) ? await transplant(run.repository, onto, moving) : null) ??
    (await replayExactly(await worktrees.integration.at(onto), onto, wanted.slice(from)));
  const tip = replayed?.at(-1);
  if (!replayed || !tip || (await changesBetween(git, old, tip)).length > 0) {
    throw new Error('in plan order, the commits do not give the same files.');
  }
  const ordered = [...wanted.slice(0, from), ...replayed];
  const commits = tasks.map(({ task, landed }) => ({
    task_id: task.id,
    old: landed,
    new: ordered.splice(0, landed.length),
  }));
  const then = { event: 'run.history_ordered', old_sha: old, new_sha: tip, commits } as const;
  return { from_sha: old, to_sha: tip, then };
}

/** The task that wrote a line, counted from 1, of a file in a commit. Null for a line that none did. */
export async function authorOfLine(view: RunView, commit: string, path: string, line: number) {
  const args = [
    'blame',
    '--porcelain',
    '--ignore-revs-file=',
    `-L${line},${line}`,
    commit,
    '--',
    path,
  ];
  const sha = (await new Git(view.spec.checkout).ask(args))?.split(' ')[0];
  return view.tasks.find(({ commits }) => sha && commits.includes(sha))?.id ?? null;
}
