import { posix } from 'node:path';

/** The whole repository. */
export const ROOT = '.';

/** Relative to `root` where it lies inside, with forward slashes and no `./`. A folder keeps its `/`. */
export function normalizePath(path: string, root?: string): string {
  const clean = posix.normalize(path.trim().normalize('NFC').replaceAll('\\', '/'));
  const prefix = root === undefined ? undefined : normalizePath(`${root}/`);
  const inside = prefix !== undefined && `${fold(clean)}/`.startsWith(fold(prefix));
  const relative = inside ? clean.slice(prefix.length) : clean;
  return relative === '' || relative === './' ? ROOT : relative;
}

/** For a normalized path: absolute, above the root, or under a home folder. */
export const isOutsideRepository = (path: string) =>
  /^(\/|\.\.(\/|$)|~[\w.-]*\/|[a-z]:\/|\$\{?HOME\b|%\w+%\/)/i.test(path);

/** Only `*` and `?` are special: `[id]` and `(group)` are names that web frameworks use. */
export const isGlob = (path: string) => /[*?]/.test(path);

/** Equal for two spellings of one path, as on a case-blind disk. */
export const pathKey = (path: string) => fold(path).replace(/\/$/, '');

export const segmentsOf = (path: string) => (path === ROOT ? [] : pathKey(path).split('/'));

/** Whether all that `path` names lies within `pattern`: a file, a folder or a glob. */
export function covers(pattern: string, path: string): boolean {
  if (!isGlob(pattern)) {
    return pattern === ROOT || `${pathKey(path)}/`.startsWith(`${pathKey(pattern)}/`);
  }
  const named = path.endsWith('/') ? [...segmentsOf(path), '**'] : segmentsOf(path);
  return align([...segmentsOf(pattern), '**'], named, '**', false, (outer, inner) =>
    align(outer, inner, '*', false, (a, b) => a === b || a === '?'),
  );
}

/** Whether some file could lie within both. */
export function overlaps(a: string, b: string): boolean {
  if (covers(a, b) || covers(b, a)) return true;
  if (!isGlob(a) && !isGlob(b)) return false;
  return align(withContents(a), withContents(b), '**', true, (left, right) =>
    align(left, right, '*', true, (x, y) => x === y || x === '?' || y === '?'),
  );
}

const fold = (path: string) => path.normalize('NFC').toLowerCase();

/** `src/api` is taken for a folder; `Makefile` and `a.ts` are not. */
const withContents = (path: string) =>
  /(^|\/)[^.A-Z/]*$/.test(path) ? [...segmentsOf(path), '**'] : segmentsOf(path);

/**
 * Whether `a` can spell `b`, where `star` in `a` (and in `b`, if `mutual`) stands for any run.
 * A glob library matches a name, and cannot compare two globs.
 */
function align(
  a: string | string[],
  b: string | string[],
  star: string,
  mutual: boolean,
  same: (a: string, b: string) => boolean,
): boolean {
  let reached = [true];
  for (let i = 0; ; i++) {
    const [left, next] = [a[i], [] as boolean[]];
    for (let j = 0; j < reached.length; j++) {
      if (!reached[j]) continue;
      const right = b[j];
      if (left === star || (mutual && right === star)) {
        next[j] = true;
        if (right !== undefined) reached[j + 1] = true;
      } else if (left !== undefined && right !== undefined && right !== star && same(left, right)) {
        next[j + 1] = true;
      }
    }
    if (i === a.length) return reached[b.length] === true;
    if (next.length === 0) return false;
    reached = next;
  }
}
