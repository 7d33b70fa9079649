import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../base/collections';
import { statusOf, SUBMODULE } from './changes';
import { GitError, type Git } from './git';
import { isPushed } from './refs';

export const hasSubmodules = (folder: string) => existsSync(join(folder, '.gitmodules'));

/**
 * Checks out a worktree's submodules, from the user's own copy where there is one. It avoids
 * `submodule init`, which would write the user's config. An unreachable submodule stays empty if
 * the user has not checked it out either. `unreachable` maps the user's folder for each of those to
 * the cause, so that each is tried once.
 */
export async function fillSubmodules(
  git: Git,
  checkout: string,
  unreachable: Map<string, string>,
): Promise<void> {
  if (!hasSubmodules(git.cwd)) return;
  const query = ['config', '-z', '--file=.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  for (const entry of (await git.ask(query))?.split('\0').filter(Boolean) ?? []) {
    const [key = '', path = ''] = entry.split('\n');
    // `.gitmodules` may still list what was removed.
    if (!existsSync(join(git.cwd, path))) continue;
    const [section, local] = [key.replace(/\.path$/, ''), join(checkout, path)];
    if (unreachable.has(local)) continue;
    const inner = git.at(join(git.cwd, path));
    const update = ['submodule', 'update', '--quiet', '--', `:(literal)${path}`];
    const active = git.with({ config: { [`${section}.active`]: 'true' } });
    if (isRepository(local) && !isRepository(inner.cwd)) {
      // It fails if the user's copy lacks the commit, which is then fetched below.
      const config = { [`${section}.url`]: local, 'protocol.file.allow': 'always' };
      await active.ask(update, { config });
      // An agent's fetch or push must go where the user's would, not into the user's copy.
      const upstream = await git.at(local).ask(['config', 'remote.origin.url']);
      if (upstream) await inner.ask(['config', 'remote.origin.url', upstream]);
    }
    try {
      await active.run(update);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (isRepository(local) || isRepository(inner.cwd)) {
        const cure = `Run \`git submodule update\` in your checkout, or set ${section}.update to none.`;
        throw new GitError(`The submodule ${path} cannot be filled. ${cure} ${error.message}`);
      }
      unreachable.set(local, error.message.split('\n')[1] ?? error.message);
      mkdirSync(inner.cwd, { recursive: true });
      continue;
    }
    await fillSubmodules(inner, local, unreachable);
  }
}

const isRepository = (folder: string) => existsSync(join(folder, '.git'));

/** Whether a repository inside a worktree holds work that removing the worktree would lose. */
export async function holdsOwnWork(git: Git, pinned: string | null): Promise<boolean> {
  const { head, dirty } = await statusOf(git);
  return dirty.length > 0 || (head !== pinned && !(await isPushed(git, head)));
}

/** A bundle of the repository's commits that no remote has, its stash too. Null if it has none. */
export async function bundleOwnCommits(git: Git): Promise<Buffer | null> {
  const own = ['--ignore-missing', 'HEAD', '--branches', 'refs/stash', '--not', '--remotes'];
  if (!(await git.ask(['rev-list', '-1', ...own, '--']))) return null;
  return git.bytes(['bundle', 'create', '-q', '-', ...own]);
}

/**
 * The repositories inside a checkout that hold any of these paths, other than its submodules. A
 * worktree has none of their files, so what is written there would land in the wrong repository.
 */
export async function nestedRepositories(git: Git, paths: string[]): Promise<string[]> {
  const folders = paths.flatMap((path) =>
    [...`${path}/`.matchAll(/(?<=[^/])\//g)].map(({ index }) => path.slice(0, index)),
  );
  const nested = unique(folders).filter(
    (path) => path !== '.' && isRepository(join(git.cwd, path)),
  );
  if (nested.length === 0) return nested;
  const pathspecs = nested.map((path) => `:(literal)${path}`);
  const staged = await git.list(['ls-files', '-z', '--stage', '--', ...pathspecs]);
  // A gitlink without `.gitmodules` is a repository that was added by accident.
  const tracked = staged
    .filter((entry) => !entry.startsWith(SUBMODULE) || hasSubmodules(git.cwd))
    .map((entry) => `${entry.slice(entry.indexOf('\t') + 1)}/`);
  return nested.filter(
    (path) => !tracked.some((own) => `${path}/`.startsWith(own) || own.startsWith(`${path}/`)),
  );
}
