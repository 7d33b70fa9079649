import { ROOT } from './hosts/host';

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
