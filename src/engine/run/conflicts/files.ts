import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { groupBy } from '../../base/collections';
import { readBlob, SUBMODULE } from '../../git/changes';
import type { Git } from '../../git/git';
import { resolvedStages, unmergedStages } from '../../git/replay';
import type { IndexStage } from '../core/events';
import type { ConflictFile } from '../view/conflict';
import { unchosenDrops } from './dropped-edits';

export const SIDES = ['base', 'landed', 'task'] as const;

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

/** The blob's id is in the path, so a later conflict in the same file never shows stale text. */
export const versionFile = (folder: string, { stage, sha, path }: IndexStage) =>
  join(folder, `${SIDES[stage - 1]}-${sha.slice(0, 7)}`, path);

/** Writes each side's version of each conflicting path to a file in `folder`. */
export async function saveVersions(git: Git, folder: string, stages: IndexStage[]): Promise<void> {
  for (const stage of stages) {
    const file = versionFile(folder, stage);
    if (existsSync(file)) continue;
    const content = stage.mode === SUBMODULE ? `${stage.sha}\n` : await readBlob(git, stage.sha);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

function markersIn(file: string | null): string[] {
  if (!file || !statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  return readFileSync(file, 'latin1').match(/^(<{7}|>{7})( .*)?$/gm) ?? [];
}

/** Markers that one side has itself, as in a file about conflicts, do not count. */
export function hasMarkersLeft({ output, base, landed, task }: ConflictFile): boolean {
  const own = new Set([base, landed, task].flatMap(markersIn));
  return markersIn(output).some((marker) => !own.has(marker));
}

/**
 * Whether the version is plain text, and not a link, a submodule, binary data or a Git LFS pointer.
 */
function isText(folder: string, stage: IndexStage): boolean {
  if (!stage.mode.startsWith('100')) return false;
  const content = readFileSync(versionFile(folder, stage));
  return !content.includes(0) && content.toString('latin1', 0, LFS_POINTER.length) !== LFS_POINTER;
}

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

/**
 * Adds each file's state. A file is resolved once it is staged, unless it drops edits by accident.
 */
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
