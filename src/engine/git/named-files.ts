import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../base/collections';
import { covers, overlaps } from '../plan/paths';

/** Matches build output and caches. A plan that names `src/` does not mean the caches in it. */
export const GENERATED =
  /(^|\/)(node_modules|\.?venv|site-packages|__pycache__|dist|build|out|target|obj|coverage|\.[\w-]*cache|\.(next|nuxt|turbo|svelte-kit|gradle|tox|git|DS_Store)|[^/]*\.(egg-info|tsbuildinfo|pyc))(\/|$)/;

/** The files among a worktree's `ignored` files and folders that these declared paths name. */
export function filesNamed(folder: string, ignored: string[], patterns: string[]): string[] {
  // A pattern names generated files only if it spells out the generated folder.
  const names = (pattern: string, path: string) => GENERATED.test(pattern) || !GENERATED.test(path);
  const within = (entry: string, candidates: string[]): string[] => {
    const isFolder = entry.endsWith('/');
    const reaching = candidates.filter(
      (pattern) => (isFolder ? overlaps : covers)(pattern, entry) && names(pattern, entry),
    );
    if (reaching.length === 0) return [];
    if (!isFolder) return [entry];
    return readdirSync(join(folder, entry), { withFileTypes: true }).flatMap((child) => {
      if (child.isDirectory())
        return child.name === '.git' ? [] : within(`${entry}${child.name}/`, reaching);
      return child.isFile() || child.isSymbolicLink() ? within(entry + child.name, reaching) : [];
    });
  };
  return unique(ignored.flatMap((entry) => within(entry, patterns)));
}
