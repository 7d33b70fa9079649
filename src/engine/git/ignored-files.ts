import { constants, existsSync, readdirSync } from 'node:fs';
import { cp, lstat, readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { unique } from '../base/collections';
import { isPackage } from '../plan/package';
import { covers, overlaps } from '../plan/paths';
import type { Git } from './git';
import { entriesOf, isFolder, statsOf } from './worktrees';

/** A `.env` in one of these belongs to some package, not to the user. */
const DEPENDENCY_FOLDERS = ['node_modules', '.venv', 'venv', 'site-packages'];

/** Returns `path` relative to `folder`, or null if it is outside. */
export function pathWithin(folder: string, path: string): string | null {
  const within = relative(folder, path).replaceAll('\\', '/');
  return /^\.\.($|\/)/.test(within) || isAbsolute(within) ? null : within;
}

/** The checkout's ignored files that match these `.gitignore` patterns, outside `except`. */
export async function ignoredFiles(git: Git, patterns: string[], except: string[]) {
  if (patterns.length === 0) return [];
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const outside = except
    .flatMap((folder) => pathWithin(git.cwd, folder) || [])
    .map((path) => `:(exclude,literal)${path}`);
  const unasked = DEPENDENCY_FOLDERS.filter((name) => !patterns.some((p) => p.includes(name)));
  const matching = await git.list([
    ...['ls-files', '-z', '--others', '--ignored', ...excludes],
    ...['--', '.', ...outside, ...unasked.map((name) => `:(exclude,glob)**/${name}/**`)],
  ]);
  const input = matching.flatMap((path) => (path.endsWith('/') ? [] : `./${path}\0`)).join('');
  const ignored = input && (await git.ask(['check-ignore', '-z', '--stdin'], { input }));
  return ignored?.split('\0').flatMap((path) => path.slice(2) || []) ?? [];
}

/** For each of the paths that git ignores, the rule that says so, such as `lib/ in .gitignore:17`. */
export async function ignoreRules(git: Git, paths: string[]): Promise<Map<string, string>> {
  // Git gives up on the whole list at a path in a submodule, or behind a link.
  const isReachable = (path: string) =>
    [...path.matchAll(/\//g)].every(({ index }) => {
      const folder = join(git.cwd, path.slice(0, index));
      return !existsSync(folder) || (isFolder(folder) && !existsSync(join(folder, '.git')));
    });
  const input = paths.flatMap((path) => (isReachable(path) ? `./${path}\0` : [])).join('');
  const found = input && (await git.ask(['check-ignore', '-z', '-v', '--stdin'], { input }));
  const rows = [...(found ?? '').matchAll(/([^\0]*)\0(\d+)\0([^\0]*)\0\.\/([^\0]*)\0/g)];
  return new Map(
    rows.flatMap(([, file, line, rule = '', path = '']) =>
      rule.startsWith('!') ? [] : [[path, `${rule} in ${file}:${line}`] as const],
    ),
  );
}

/**
 * Copies files without overwriting any. A symlink stays a symlink if its target is in the worktree
 * too. Otherwise its content is copied, so that no write can escape through it.
 */
export async function copyFiles(from: string, to: string, paths: string[]): Promise<void> {
  const links: string[] = [];
  const copy = (path: string, dereference: boolean) =>
    cp(join(from, path), join(to, path), {
      recursive: true,
      mode: constants.COPYFILE_FICLONE,
      ...(dereference ? { dereference } : { verbatimSymlinks: true }),
    });
  for (const path of paths) {
    const isThere = await lstat(join(to, path)).catch(() => null);
    if (isThere || !existsSync(join(from, path))) continue;
    if ((await lstat(join(from, path))).isSymbolicLink()) links.push(path);
    else await copy(path, true);
  }
  for (const path of links) {
    const target = await readlink(join(from, path));
    const inWorktree = join(to, dirname(path), target);
    const holds = !isAbsolute(target) && pathWithin(to, inWorktree) && existsSync(inWorktree);
    await copy(path, !holds);
  }
}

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

/** Dependencies, caches, logs and compiled files, wherever they are. */
const DISPOSABLE =
  /(^|\/)(node_modules|bower_components|\.?venv|site-packages|__pycache__|dist|htmlcov|DerivedData|cmake-build-[^/]*|test-results|playwright-report|bin\/(Debug|Release)|\.[\w-]*cache|\.(next|nuxt|output|turbo|svelte-kit|angular|astro|vite|expo|yarn|pnpm-store|pnp\.\w+|husky|gradle|tox|nox|hypothesis|eggs|bundle|build|terraform|dart_tool|stack-work|nyc_output|coverage(\.[^/]*)?|git|DS_Store)|[^/]*\.(egg-info|tsbuildinfo|py[co]|log|o|a|so|dylib|dll|exe|pdb|class|[cm]?js\.map))(\/|$)/;
/** These hold output or dependencies at the top of a package. Deeper down, they may hold source. */
const OUTPUT_FOLDER = /(^|\/)(_?build|out|target|obj|coverage|vendor|deps|Pods|_site)\/$/;
/** Tools leave one of these in a cache or an environment, whatever its name. */
const TOOL_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'CMakeCache.txt', 'conda-meta'];

export const isSourceCode = (path: string) =>
  /\.([cm]?[jt]sx?|vue|svelte|astro|html|s?css|pyi?|rb|go|rs|java|kt|scala|swift|dart|php|exs?|cs|[ch](pp)?|cc|lua|sh)$/.test(
    path,
  );

/**
 * The files among a worktree's `ignored` files and folders that may be someone's work: all that are
 * not empty, and are not dependencies, caches or build output. `isCache` names further caches.
 */
export function filesWorthKeeping(
  folder: string,
  ignored: string[],
  isCache: (path: string) => boolean = () => false,
): string[] {
  const namesIn = (path: string) => entriesOf(resolve(folder, path));
  const within = (entry: string): string[] => {
    if (DISPOSABLE.test(entry) || isCache(entry)) return [];
    if (!entry.endsWith('/')) {
      const stats = statsOf(join(folder, entry));
      return stats?.isFile() && stats.size > 0 ? [entry] : [];
    }
    const [names, parent] = [namesIn(entry), dirname(entry)];
    const isOutput = OUTPUT_FOLDER.test(entry) && (parent === '.' || isPackage(namesIn(parent)));
    if (isOutput || TOOL_MARKS.some((mark) => names.includes(mark))) return [];
    return names.flatMap((name) =>
      within(entry + name + (statsOf(join(folder, entry, name))?.isDirectory() ? '/' : '')),
    );
  };
  return ignored.flatMap(within);
}
