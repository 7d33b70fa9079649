// The engine's record of each container, in the run's folder. It is written before the container is made.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entriesOf } from '../../git/worktrees';
import { ROOT, type HostSettings, type Placement } from './hosts/host';
import type { Scope, Work } from './work';

/** Holds a clone for the jobs of one local worktree. */
export interface Container {
  name: string;
  /** Where this record is. */
  file: string;
  host: HostSettings;
  /** The local worktree, and the git folders that it belongs to. */
  cwd: string;
  admin: string;
  commonDir: string;
  /** When it ends by itself, in milliseconds since 1970. */
  expires: number;
  /** Null until it runs, and once it is gone. */
  placement: Placement | null;
  /** The work as of the last sync with the container. Null before its first job. */
  synced: { scope: Scope; work: Work } | null;
  isSetUp: boolean;
  /**
   * If set, the untracked files that match none of these patterns are deleted before the next job.
   */
  spared?: string[];
  /** The folder of its latest job. */
  job: string | null;
}

export const containerFile = (runFolder: string, name: string) =>
  join(runFolder, 'containers', `${name}.json`);

export function saveContainer(container: Container): void {
  mkdirSync(dirname(container.file), { recursive: true });
  const draft = `${container.file}.draft`;
  writeFileSync(draft, JSON.stringify(container), { flush: true });
  renameSync(draft, container.file);
}

export const readContainer = (file: string) =>
  existsSync(file) ? { ...(JSON.parse(readFileSync(file, 'utf8')) as Container), file } : null;

export const containersOf = (runFolder: string): Container[] =>
  entriesOf(join(runFolder, 'containers'))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readContainer(join(runFolder, 'containers', name)) ?? []);

/** Git deletes this with the worktree, so a new worktree in the same place gets a new container. */
const markerOf = ({ admin }: Container) => join(admin, 'planloom-container');

export const claimWorktree = (container: Container) =>
  writeFileSync(markerOf(container), container.name);

export const hasWorktree = (container: Container) =>
  existsSync(container.cwd) &&
  existsSync(markerOf(container)) &&
  readFileSync(markerOf(container), 'utf8') === container.name;

/** Paths in a container. They are POSIX paths, whatever the engine runs on. */
export const INSIDE = {
  programs: `${ROOT}/bin`,
  /** A bare clone, of which `worktree` is a linked worktree, as it is of the user's repository. */
  git: `${ROOT}/git`,
  worktree: `${ROOT}/work`,
  jobs: `${ROOT}/jobs`,
  readable: `${ROOT}/readable`,
  /** For a user whose own home cannot be written. */
  home: `${ROOT}/home`,
};

/** The ignore rule that matches this one path. */
export const patternFor = (path: string) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;
