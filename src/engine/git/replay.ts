import { GitError, type Git } from './git';
import { mergeDrivers, withoutDrops } from './merge-drivers';
import { commitTree } from './trees';

export interface IndexStage {
  path: string;
  /** 1 is the base, 2 is HEAD, and 3 is the commit being applied. */
  stage: number;
  mode: string;
  sha: string;
}

export interface MergeConflict {
  stages: IndexStage[];
  porcelain: string;
}

/** Keeps each message as it is, lines that begin with `#` too. */
const PICK = ['cherry-pick', '--allow-empty', '--allow-empty-message', '--cleanup=verbatim'];

export const unmergedStages = (git: Git) => stagesIn(git, '--unmerged');

/** The stages that `git add` has since replaced, which the index remembers. */
export const resolvedStages = (git: Git) => stagesIn(git, '--resolve-undo');

async function stagesIn(git: Git, which: string): Promise<IndexStage[]> {
  return (await git.list(['ls-files', '-z', which])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', sha = '', stage] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), stage: Number(stage), mode, sha };
  });
}

export async function conflictIn(git: Git): Promise<MergeConflict | null> {
  const stages = await unmergedStages(git);
  if (stages.length === 0) return null;
  return { stages, porcelain: await git.run(['status', '--porcelain']) };
}

/**
 * Cherry-picks onto HEAD, oldest first. A merge is applied as its diff from its first parent, and a
 * change that is already present is skipped. Stops at a conflict and leaves it in place.
 */
export async function replay(git: Git, commits: string[]): Promise<MergeConflict | null> {
  for (const sha of commits) {
    try {
      const conflict = await untilConflict(git, [...PICK, '--mainline=1', sha]);
      if (conflict) return conflict;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const stopped = await git.ask(['rev-parse', '--quiet', '--verify', 'CHERRY_PICK_HEAD']);
      const unchanged = await git.ask(['diff-index', '--cached', '--quiet', 'HEAD']);
      if (stopped === null || unchanged === null) throw error;
      await abortReplay(git);
    }
  }
  return null;
}

/**
 * Cherry-picks in one process, making exactly one new commit for each one given. Returns null on a
 * conflict.
 */
export async function replayExactly(git: Git, onto: string, commits: string[]) {
  const options = { input: commits.join('\n'), config: await mergeConfig(git) };
  if ((await git.ask([...PICK, '--keep-redundant-commits', '--stdin'], options)) === null) {
    await abortReplay(git);
    return null;
  }
  return commitsSince(git, onto);
}

export const commitsSince = (git: Git, sha: string) =>
  git.list(['rev-list', '--reverse', `${sha}..HEAD`, '--']);

export async function abortReplay(git: Git): Promise<void> {
  await git.run(['cherry-pick', '--quit']);
  await git.run(['reset', '-q', '--hard']);
}

/**
 * Applies the change from `base` to `tip` to the worktree's files, with markers where it conflicts.
 * HEAD and the index stay as they are, so an agent that cannot run git can still resolve it.
 */
export async function applyWithMarkers(git: Git, base: string, tip: string) {
  const change = { tree: `${tip}^{tree}`, parents: [base], message: 'your work', unsigned: true };
  const conflict = await untilConflict(git, [
    'cherry-pick',
    '--no-commit',
    await commitTree(git, change),
  ]);
  await git.run(['reset', '-q']);
  return conflict;
}

/** The user's settings must not make a rebase of ours touch their stash or their branches. */
const REBASE_CONFIG = { 'rebase.autoStash': 'false', 'rebase.updateRefs': 'false' };

/** The settings for every command of the engine that merges files. */
async function mergeConfig(git: Git): Promise<Record<string, string>> {
  const drivers = [...(await mergeDrivers(git))];
  return {
    ...REBASE_CONFIG,
    ...Object.fromEntries(drivers.map(([key, driver]) => [key, withoutDrops(driver)])),
  };
}

/** Runs a rebase, a merge or a cherry-pick. Returns the conflict that it stopped at, if any. */
export async function untilConflict(git: Git, command: string[]): Promise<MergeConflict | null> {
  try {
    await git.run(command, { config: await mergeConfig(git) });
    return null;
  } catch (error) {
    const conflict = error instanceof GitError && (await conflictIn(git));
    if (!conflict) throw error;
    return conflict;
  }
}
