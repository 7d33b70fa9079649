// Resolves symlinks and worktrees, so that permission and trust rules apply to a path's real
// location.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import type { Fields } from '../../base/json';
import { execSync } from '../../platform/exec';

/**
 * Returns the path relative to `root`, with `/`, or null if it is outside once symlinks are
 * followed. On Windows the comparison is case-insensitive.
 */
export function within(root: string, path: string): string | null {
  const inside = relative(real(root), real(path));
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? null : inside.replaceAll(sep, '/');
}

function real(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(real(dirname(path)), basename(path));
}

/**
 * Returns the values that apply to the project in `cwd`, from an agent's per-folder settings, such
 * as its trusted folders. The user sets those on their own checkout, and a task's worktree lies
 * outside it, so every checkout of the repository counts.
 */
export function marksOn(cwd: string, table: Fields): unknown[] {
  const marks = Object.entries(table).filter(([folder]) => isAbsolute(folder));
  const places = marks.length > 0 ? [cwd, ...inEveryCheckout(cwd)] : [];
  return marks
    .filter(([folder]) => places.some((place) => within(folder, place) !== null))
    .map(([, value]) => value);
}

/** The exit code with which git says that a folder is in no repository. */
const NO_REPOSITORY = 128;

/** Returns the folder that corresponds to `cwd` in each worktree of its repository. */
function inEveryCheckout(cwd: string): string[] {
  const prefix = execSync('git', ['rev-parse', '--show-prefix'], { cwd, reject: false });
  if (prefix.exitCode === NO_REPOSITORY) return [];
  const { stdout } = execSync('git', ['worktree', 'list', '--porcelain'], { cwd });
  return (stdout.match(/(?<=^worktree ).*/gm) ?? []).map((root) => join(root, prefix.stdout));
}
