// A workspace's links point at the checkout's source. Left alone, a worktree's tests would import
// that in place of their own.
import { existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pathWithin } from '../../git/ignored-files';
import { entriesOf } from '../../git/worktrees';
import { sourceIn, type SourceLink } from '../context/python-source';
import { statsOf } from './set-up-output';

/** The links in the checkout's `node_modules` to its own packages. */
export function workspaceLinks(checkout: string): SourceLink[] {
  const names = entriesOf(join(checkout, 'node_modules')).flatMap((name) =>
    name.startsWith('@')
      ? entriesOf(join(checkout, 'node_modules', name)).map((inner) => `${name}/${inner}`)
      : name,
  );
  return names.flatMap((name) => {
    const through = `node_modules/${name}`;
    const link = join(checkout, through);
    const source = statsOf(link)?.isSymbolicLink() ? sourceIn(checkout, link) : null;
    return source === null ? [] : { source, through };
  });
}

/**
 * Node looks for a package in the folders above a worktree, and so would find the checkout's links.
 * This gives the worktree its own, and returns them.
 */
export function linkWorkspaces(links: SourceLink[], folder: string): string[] {
  const missing = links.filter(({ through }) => !statsOf(join(folder, through)));
  for (const { source, through } of missing) {
    const link = join(folder, through);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(relative(dirname(link), join(folder, source)), link, 'junction');
  }
  return missing.map(({ through }) => through);
}

/** Those that still lead out of the worktree, as when `setup` links the whole of `node_modules`. */
export const leadingOut = (links: SourceLink[], folder: string) =>
  links.filter(({ through }) => {
    const link = join(folder, through);
    return existsSync(link) && pathWithin(folder, realpathSync.native(link)) === null;
  });
