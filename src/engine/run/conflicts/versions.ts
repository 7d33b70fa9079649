import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readBlob, SUBMODULE } from '../../git/changes';
import type { Git } from '../../git/git';
import type { IndexStage } from '../core/events';

export const SIDES = ['base', 'landed', 'task'] as const;

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

/** The blob's id is in the path, so a later conflict in the same file never shows stale text. */
export const versionFile = (folder: string, { stage, sha, path }: IndexStage) =>
  join(folder, `${SIDES[stage - 1]}-${sha.slice(0, 7)}`, path);

/** Each side of each conflicting path, as a file. */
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
export function hasMarkersLeft(output: string, versions: (string | null)[]): boolean {
  const own = new Set(versions.flatMap(markersIn));
  return markersIn(output).some((marker) => !own.has(marker));
}

/** Not a link, a submodule, binary data, or a pointer that stands for a file in Git LFS. */
export function isText(folder: string, stage: IndexStage): boolean {
  if (!stage.mode.startsWith('100')) return false;
  const content = readFileSync(versionFile(folder, stage));
  return !content.includes(0) && content.toString('latin1', 0, LFS_POINTER.length) !== LFS_POINTER;
}
