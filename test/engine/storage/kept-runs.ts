import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A folder for each release, with one run's folder and its repository's history. */
export const KEPT_RUNS = join(__dirname, '..', '..', 'fixtures', 'runs');
export const HISTORY = 'history.fast-import';
/** Where a kept run says that its repository is. */
export const STAND_IN = '/kept/repository';

export function rewriteFiles(folder, pattern, replacement) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
    const file = join(parentPath, name);
    writeFileSync(file, readFileSync(file, 'utf8').replace(pattern, replacement));
  }
}

/** Rewrites the paths under `from`, in every file of `folder`. */
export const relocate = (folder, from, to) =>
  rewriteFiles(folder, new RegExp(`${from}([\\w./-]*)`, 'g'), (_, rest) =>
    JSON.stringify(join(to, rest)).slice(1, -1),
  );
