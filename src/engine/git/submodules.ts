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
    const fromLocal = { [`${section}.url`]: local, 'protocol.file.allow': 'always' };
    const update = (config: Record<string, string>) =>
      git.run(['submodule', 'update', '--quiet', '--', `:(literal)${path}`], {
        config: { [`${section}.active`]: 'true', ...config },
      });
    await update(existsSync(join(local, '.git')) ? fromLocal : {});
    await fillSubmodules(git.at(join(git.cwd, path)), local);
  }
}

/** Whether a repository inside a worktree holds anything that would go with that worktree. */
export async function holdsOwnWork(git: Git, pinned: string | null): Promise<boolean> {
  const { head, dirty } = await statusOf(git);
  return dirty.length > 0 || (head !== pinned && !(await isPushed(git, head)));
}
