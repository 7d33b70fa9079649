import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, normalize, resolve, sep } from 'node:path';
import { createQueue, type Queue } from '../base/queue';
import { messageOf, Refusal } from '../base/refusal';
import { Git, GitError } from './git';

export interface Repository {
  /** The root of the checkout that the user is in. */
  checkout: string;
  /** The git folder that all worktrees share. */
  commonDir: string;
  /** The main checkout, if it can be found. This is the same folder from every worktree. */
  home: string;
  git: Git;
  /** Serialises adding, moving and removing worktrees, which race in git. */
  queue: Queue;
}

/** Where runs are stored, relative to the main checkout. */
export const STATE_FOLDER = '.claude/run-state';

export async function openRepository(path: string): Promise<Repository> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Refusal(`${path} does not exist.`);
  const given = resolve(stats.isDirectory() ? path : dirname(path));
  // To git, the state folder is a repository of its own.
  const inState = `${given}${sep}`.lastIndexOf(normalize(`/${STATE_FOLDER}/`));
  const folder = inState > 0 ? given.slice(0, inState) : given;
  const [checkout = '', commonDir = ''] = await new Git(folder)
    .list(['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'])
    .then((paths) => {
      if (paths[0]?.startsWith('--')) throw new Error('Planloom needs git 2.31 or later.');
      return paths.map((found) => realpathSync.native(found));
    })
    .catch((error: unknown) => {
      const absent = error instanceof GitError && /not a git repository/.test(error.message);
      throw new Refusal(
        absent
          ? `${folder} is not in a git repository. Run \`git init\` and make a first commit.`
          : `${folder}: ${messageOf(error)}`,
      );
    });
  const git = new Git(checkout);
  return { checkout, commonDir, home: await homeOf(git, commonDir), git, queue: createQueue() };
}

async function homeOf(git: Git, commonDir: string): Promise<string> {
  if (basename(commonDir) === '.git') return dirname(commonDir);
  // A submodule's git folder names its checkout. A bare or separate one does not.
  return resolve(commonDir, (await git.ask(['config', '--local', 'core.worktree'])) ?? '.');
}

/** The commit, and the branch unless HEAD is detached. Null before the first commit. */
export async function headOf(git: Git): Promise<{ sha: string; branch: string | null } | null> {
  const found = await git.ask(['rev-parse', 'HEAD^{commit}', '--symbolic-full-name', 'HEAD', '--']);
  const [sha, ref = ''] = found?.split('\n') ?? [];
  return sha ? { sha, branch: /^refs\/heads\/(.+)/.exec(ref)?.[1] ?? null } : null;
}

/** The remote to push to: `origin`, or else the first. */
export async function remoteOf({ git }: Repository): Promise<string | null> {
  const remotes = await git.list(['remote']);
  return remotes.includes('origin') ? 'origin' : (remotes[0] ?? null);
}
