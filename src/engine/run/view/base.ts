// Compares a run's branch with its base branch. The user may have merged by hand, undone a merge,
// or rewritten what was merged, so this asks git and not only the log.

import { unique } from '../../base/collections';
import { ABSENT, changesBetween, commitsBetween, pathsOf, type Commit } from '../../git/changes';
import { Git } from '../../git/git';
import { branchRef, isAncestor, readBranch } from '../../git/refs';
import type { Logged } from '../core/events';
import { readLog } from '../storage/log';
import { eventsFile } from '../storage/paths';
import type { RunView } from './run-view';
import { contentKey, identityOf, wasTakenByHand } from './taken-by-hand';

type RunAddress = Pick<RunView, 'folder' | 'spec'>;

export interface BaseStatus {
  /** Null after a start from a detached HEAD, and when that branch is gone. */
  base: string | null;
  /** The base's commits that the branch lacks. Above 0, the base has moved. */
  behind: number;
  /** The branch's commits that the base lacks. */
  ahead: number;
  /** Whether something has landed, and a merge would add nothing to the base. */
  merged: boolean;
  /** False once the run's own branch has been deleted. */
  hasBranch: boolean;
}

export async function baseStatus(view: RunView): Promise<BaseStatus> {
  const { spec, branch, tipSha } = view;
  const git = new Git(spec.checkout);
  const [base, own] = await Promise.all([
    spec.baseBranch === null ? undefined : readBranch(git, spec.baseBranch),
    readBranch(git, branch),
  ]);
  const unknown = { behind: 0, ahead: 0, merged: false, hasBranch: own !== undefined };
  if (!base) return { ...unknown, base: null };
  const tip = own?.sha ?? tipSha;
  const counts = await git.ask(['rev-list', '--left-right', '--count', `${base.sha}...${tip}`]);
  if (counts === null) return { ...unknown, base: spec.baseBranch };
  const [behind = 0, ahead = 0] = counts.split('\t').map(Number);
  // A base that has not moved can hold the branch only as its ancestor.
  const merged =
    tip !== spec.baseSha &&
    (ahead === 0 || (behind > 0 && (await isMerged(git, view, tip, base.sha))));
  return { ...unknown, base: spec.baseBranch, behind, ahead: merged ? 0 : ahead, merged };
}

/** Whether `base` has taken all of `head`: as it is, squashed, or in commits that were rewritten since. */
export async function isMerged(git: Git, run: RunAddress, head: string, base: string) {
  const fork = await git.ask(['merge-base', head, base]);
  if (fork === head) return true;
  if (fork === null || fork === base) return false;
  const [own, differing] = await Promise.all([
    changesBetween(git, fork, head),
    changesBetween(git, base, head).then((changes) => new Set(pathsOf(changes))),
  ]);
  if (own.length > 0 && !own.some(({ path }) => differing.has(path))) return true;
  return (await lastShared(git, run, head, base)) === head;
}

/** The commits after `onto` and up to `sha` went into the base branch together. */
interface PastMerge {
  onto: string;
  sha: string;
  /** Whether it was recognised by the base's present commits, so that it cannot have been undone. */
  isInBase?: boolean;
}

/**
 * The last commit of `head` that the base branch has had. A merge brings only what follows it, so
 * that what the user has since removed from the base stays removed. A merge that the user undid as
 * a whole does not count. Null if the user has rebased the branch.
 */
export async function lastShared(git: Git, run: RunAddress, head: string, base: string) {
  let beforeUndone: string | undefined;
  for (const merge of (await pastMerges(git, run, head, base)).reverse()) {
    if (!(await isAncestor(git, merge.sha, head))) continue;
    if (!(await isUndone(git, run, merge, head, base))) return beforeUndone ?? merge.sha;
    beforeUndone = merge.onto;
  }
  const { baseSha } = run.spec;
  return beforeUndone ?? ((await isAncestor(git, baseSha, head)) ? baseSha : null);
}

/** Oldest first: the merges in the run's log, and the latest one that was made without Planloom. */
async function pastMerges(git: Git, { folder, spec }: RunAddress, head: string, base: string) {
  const events = readLog<Logged>(eventsFile(folder));
  const merges = events.flatMap((event): PastMerge[] =>
    event.event === 'run.merged' ? [{ onto: event.onto_sha, sha: event.sha }] : [],
  );
  const onto = merges.at(-1)?.sha ?? spec.baseSha;
  const isNew = async (sha: string) =>
    !(await isAncestor(git, sha, onto)) && !(await isAncestor(git, sha, base));
  // The base's reflog remembers a fast-forward, even if its commits have been rewritten since.
  const ref = branchRef(spec.baseBranch ?? '');
  const forwarded = await git.ask(['merge-base', '--fork-point', ref, head]);
  if (forwarded && (await isNew(forwarded))) return [...merges, { onto, sha: forwarded }];
  // A squash takes the branch as it stood when the run had ended: now, or before some resume.
  const ends = events.flatMap((event) =>
    event.event === 'run.resumed' ? event.feature_branch_sha : [],
  );
  for (const sha of unique([...ends, head]).reverse()) {
    if ((await isNew(sha)) && (await wasTakenByHand(git, sha, base, spec.planPath)))
      return [...merges, { onto, sha, isInBase: true }];
  }
  return merges;
}

async function isUndone(
  git: Git,
  { spec }: RunAddress,
  { onto, sha, isInBase }: PastMerge,
  head: string,
  base: string,
) {
  if (isInBase || (await isAncestor(git, sha, base))) return false;
  // The base was only rewound and the branch has nothing new, so a merge can only mean to redo this one.
  if (sha === head && (await isAncestor(git, base, sha))) return true;
  const merged = (await commitsBetween(git, onto, sha)).filter(({ parents }) => parents.length < 2);
  if (merged[0] && (await isAncestor(git, merged[0].sha, base))) return false;
  // An amended or rebased commit keeps its identity, and a squashed one its files.
  const tracesOf = (commit: Commit) => [
    identityOf(commit),
    ...commit.changes
      .filter(({ path, mode }) => mode !== ABSENT && path !== spec.planPath)
      .map(contentKey),
  ];
  const traces = new Set(merged.flatMap(tracesOf));
  const since = await commitsBetween(git, sha, base);
  return !since.flatMap(tracesOf).some((trace) => traces.has(trace));
}
