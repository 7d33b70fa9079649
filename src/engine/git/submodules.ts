import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { statusOf } from './changes';
import type { Git } from './git';
import { isPushed } from './refs';

export const hasSubmodules = (folder: string) => existsSync(join(folder, '.gitmodules'));

/**
 * Fills a worktree's submodules, from the user's own copy where there is one. It does without
 * `submodule init`, which would write the user's config.
 */
export async function fillSubmodules(git: Git, checkout: string): Promise<void> {
  if (!hasSubmodules(git.cwd)) return;
  const query = ['config', '-z', '--file=.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  for (const entry of (await git.ask(query))?.split('\0').filter(Boolean) ?? []) {
    const [key = '', path = ''] = entry.split('\n');
    // `.gitmodules` may still list what was removed.
    if (!existsSync(join(git.cwd, path))) continue;
    const [section, local] = [key.replace(/\.path$/, ''), join(checkout, path)];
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
    await active.run(update);
    await fillSubmodules(inner, local);
  }
}

const isRepository = (folder: string) => existsSync(join(folder, '.git'));

/** Whether a repository inside a worktree holds work that removing the worktree would lose. */
export async function holdsOwnWork(git: Git, pinned: string | null): Promise<boolean> {
  const { head, dirty } = await statusOf(git);
  return dirty.length > 0 || (head !== pinned && !(await isPushed(git, head)));
}
