import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readBlob, SUBMODULE } from '../../git/changes';
import type { Git } from '../../git/git';
import type { IndexStage } from '../core/events';

export const SIDES = ['base', 'landed', 'task'] as const;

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

function markersIn(file: string): boolean {
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
  return Boolean(isFile) && /^(<{7}|>{7})( |\r?$)/m.test(readFileSync(file, 'latin1'));
}

/** Markers that one side has itself, as in a file about conflicts, do not count. */
export const hasMarkersLeft = (output: string, versions: (string | null)[]) =>
  markersIn(output) && !versions.some((version) => version && markersIn(version));
