// Nothing in a checkout is safe from `git clean`, so each run's records also have hard links in
// git's own folder. The event log is written in place, which keeps its link up to date for free.
// The jobs' logs are left out, since a run can continue without them.
import {
  copyFileSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, normalize, resolve } from 'node:path';
import { debug } from '../../base/log';
import { STATE_FOLDER } from '../../git/repository';
import { entriesOf, isFolder } from '../../git/worktrees';
import { readOwnerFile } from './owner-file';

/** The entries of a run's folder that are made again when needed, or that would be stale orders. */
const NOT_KEPT = new Set(['logs', 'documents', 'inbox', 'cancel', 'background.log']);

/** Every state folder has this file, so without it the folder has been cleaned. */
const ignoreFile = (stateFolder: string) => join(stateFolder, '.gitignore');

/** Null for a bare repository, whose state folder no checkout contains. */
function backupsOf(stateFolder: string): string | null {
  if (!stateFolder.endsWith(normalize(`/${STATE_FOLDER}`))) return null;
  const home = stateFolder.slice(0, -STATE_FOLDER.length);
  const dotGit = join(home, '.git');
  const stats = statSync(dotGit, { throwIfNoEntry: false });
  if (!stats) return null;
  const named = stats.isFile() && /^gitdir: (.+)/.exec(readFileSync(dotGit, 'utf8'))?.[1];
  return join(named ? resolve(home, named.trim()) : dotGit, 'planloom-backup');
}

/** A run must be able to go on without its backup, as on a full disk. */
function withBackups(stateFolder: string, use: (runs: string, leases: string) => void): void {
  try {
    const root = backupsOf(stateFolder);
    if (root) use(join(root, 'runs'), join(root, 'leases'));
  } catch (error) {
    debug(`The backup of ${stateFolder} could not be used`, error);
  }
}

/** Brings a run's backup up to date, or deletes it if the holder of its lock has deleted the run. */
export const backUpRun = (folder: string) =>
  withBackups(dirname(folder), (runs) => {
    const backup = join(runs, basename(folder));
    if (!existsSync(folder)) rmSync(backup, { recursive: true, force: true });
    else if (existsSync(join(folder, 'events.ndjson'))) mirror(folder, backup, NOT_KEPT);
  });

/** Keeps the text of a lease, so that a restored run still has its holder. Null forgets it. */
export const backUpLease = (file: string, text: string | null) =>
  withBackups(dirname(file), (_, leases) => {
    const backup = join(leases, basename(file));
    if (text === null) return rmSync(backup, { force: true });
    mkdirSync(leases, { recursive: true });
    writeFileSync(backup, text);
  });

/**
 * Puts the runs back if the whole state folder has been deleted. A run's own folder that the user
 * has deleted stays deleted.
 */
export function restoreIfCleaned(stateFolder: string): void {
  if (!existsSync(ignoreFile(stateFolder))) restoreRuns(stateFolder);
}

export const restoreRuns = (stateFolder: string) =>
  withBackups(stateFolder, (runs, leases) => {
    if (entriesOf(runs).length === 0) return;
    mkdirSync(stateFolder, { recursive: true });
    // The leases come first, or a live run would seem for a moment to have crashed.
    for (const name of entriesOf(leases)) {
      const backup = join(leases, name);
      if (readOwnerFile(backup)?.alive) addMissing(backup, join(stateFolder, name), copyNew);
    }
    for (const name of entriesOf(runs)) addMissing(join(runs, name), join(stateFolder, name), link);
    writeFileSync(ignoreFile(stateFolder), '*\n');
  });

/** Deletes the backups of the runs whose folders the user has deleted. */
export const pruneBackups = (stateFolder: string) =>
  withBackups(stateFolder, (runs) => {
    if (!existsSync(ignoreFile(stateFolder))) return;
    for (const name of entriesOf(runs))
      if (!existsSync(join(stateFolder, name))) rmSync(join(runs, name), { recursive: true });
  });

function mirror(from: string, to: string, without = new Set<string>()): void {
  if (!isFolder(from)) {
    const inodeOf = (file: string) => statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
    if (inodeOf(from) === inodeOf(to)) return;
    rmSync(to, { recursive: true, force: true });
    return link(from, to);
  }
  mkdirSync(to, { recursive: true });
  const names = new Set(entriesOf(from).filter((name) => !without.has(name)));
  for (const name of entriesOf(to))
    if (!names.has(name)) rmSync(join(to, name), { recursive: true });
  for (const name of names) mirror(join(from, name), join(to, name));
}

function addMissing(from: string, to: string, add: (from: string, to: string) => void): void {
  if (!isFolder(from)) return existsSync(to) ? undefined : add(from, to);
  mkdirSync(to, { recursive: true });
  for (const name of entriesOf(from)) addMissing(join(from, name), join(to, name), add);
}

const copyNew = (from: string, to: string) => copyFileSync(from, to, constants.COPYFILE_EXCL);

/** Copies the file if it cannot be linked, as when git's folder is on another disk. */
function link(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyNew(from, to);
  }
}
