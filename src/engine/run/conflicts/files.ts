import { join } from 'node:path';
import { groupBy } from '../../base/collections';
import type { Git } from '../../git/git';
import { resolvedStages, unmergedStages } from '../../git/replay';
import type { IndexStage } from '../core/events';
import type { ConflictFile } from '../view/conflict';
import { unchosenDrops } from './dropped-edits';
import { isText, saveVersions, SIDES, versionFile } from './versions';

/**
 * A conflict's files as its worktree has them now: the `recorded` ones, and any at which the user's
 * own rebase has stopped since. Their versions are saved in `folder`.
 */
export async function conflictFiles(git: Git, folder: string, recorded: IndexStage[]) {
  const byPath = (stages: IndexStage[]) => groupBy(stages, ({ path }) => path);
  const [open, marked] = await Promise.all([unmergedStages(git), resolvedStages(git)]);
  const all = new Map([...byPath(recorded), ...byPath(marked), ...byPath(open)]);
  await saveVersions(git, folder, [...all.values()].flat());
  const files = [...all].map(([path, stages]) => {
    const [base = null, landed = null, task = null] = SIDES.map((_, at) => {
      const stage = stages.find((candidate) => candidate.stage === at + 1);
      return stage && versionFile(folder, stage);
    });
    const binary = !stages.every((stage) => isText(folder, stage));
    return { path, base, landed, task, stages, binary, output: join(git.cwd, path) };
  });
  return withStates(files, open);
}

/** A file is resolved once git has it marked so, unless it drops edits that nobody chose to drop. */
export const withStates = (
  files: Omit<ConflictFile, 'resolved' | 'dropped'>[],
  open: IndexStage[],
) =>
  Promise.all(
    files.map(async (file): Promise<ConflictFile> => {
      const isMarked = open.every(({ path }) => path !== file.path);
      const dropped = isMarked ? await unchosenDrops(file) : 0;
      return { ...file, dropped, resolved: isMarked && dropped === 0 };
    }),
  );
