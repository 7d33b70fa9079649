import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { topicOf } from '../../base/names';
import { messageOf, Refusal } from '../../base/refusal';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file.',
  EISDIR: 'it is a folder. Name a Markdown file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8.',
};

/** Reads a plan. Its BOM is kept, so that writing an edit back changes no other byte. */
export function readPlanFile(file: string, noun = 'plan'): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new Refusal(`Cannot read the ${noun} ${file}: ${cause}`);
  }
}

const USUAL_FOLDER = 'docs/plans';
const FOLDERS = [USUAL_FOLDER, 'plans', 'docs/superpowers/plans'];

/** A free name for a new plan, in the folder where the repository keeps its plans. */
export function newPlanPath(root: string, title: string, now: number): string {
  const folder = FOLDERS.find((each) => existsSync(join(root, each))) ?? USUAL_FOLDER;
  // The Swedish locale formats the local date as YYYY-MM-DD.
  const date = new Intl.DateTimeFormat('sv').format(now);
  return freePath(join(root, folder, `${date}-${topicOf(title)}.md`));
}

/** Returns the first of `a.md`, `a-2.md`, `a-3.md` and so on that does not exist. */
export function freePath(wanted: string): string {
  let file = wanted;
  for (let copy = 2; existsSync(file); copy++) file = wanted.replace(/(\.\w+)?$/, `-${copy}$1`);
  return file;
}
