import { posix } from 'node:path';
import { entryOf } from '../base/collections';

/** The whole repository. */
export const ROOT = '.';

/**
 * Gives a path forward slashes and no `./`, and makes it relative to `root` if it is inside. A
 * trailing `/` is kept.
 */
export function normalizePath(path: string, root?: string): string {
  const clean = posix.normalize(composed(path.trim()).replaceAll('\\', '/'));
  const prefix = root === undefined ? undefined : prefixOf(root);
  const inside = prefix !== undefined && `${fold(clean)}/`.startsWith(fold(prefix));
  const relative = inside ? clean.slice(prefix.length) : clean;
  return relative === '' || relative === './' ? ROOT : relative;
}

const prefixes = new Map<string, string>();

const prefixOf = (root: string) => entryOf(prefixes, root, () => normalizePath(`${root}/`));

/** Whether a normalized path is absolute, above the root, or under a home folder. */
export const isOutsideRepository = (path: string) =>
  /^(\/|\.\.(\/|$)|~[\w.-]*\/|[a-z]:\/|\$\{?HOME\b|%\w+%\/)/i.test(path);

/** Only `*` and `?` are special: `[id]` and `(group)` are names that web frameworks use. */
export const isGlob = (path: string) => /[*?]/.test(path);

/**
 * A key for comparing paths case-insensitively, ignoring Unicode normalization and a trailing
 * slash.
 */
export const pathKey = (path: string) => fold(path).replace(/\/$/, '');

export const segmentsOf = (path: string) => (path === ROOT ? [] : pathKey(path).split('/'));

/**
 * Whether every file that `path` names is within `pattern`. Each may be a file, a folder or a glob.
 */
export function covers(pattern: string, path: string): boolean {
  const [outer, inner] = [partsOf(pattern), partsOf(path)];
  if (!outer.glob) return inner.prefix.startsWith(outer.prefix);
  const named = path.endsWith('/') ? inner.withContents : inner.segments;
  return endAlike(outer, inner) && segmentsMatch(outer.withContents, named, false);
}

/** Whether some file could match both paths. Each may be a file, a folder or a glob. */
export function overlaps(a: string, b: string): boolean {
  const [left, right] = [partsOf(a), partsOf(b)];
  if (!left.glob && right.prefix.startsWith(left.prefix)) return true;
  if (!right.glob && left.prefix.startsWith(right.prefix)) return true;
  if (!left.glob && !right.glob) return false;
  return endAlike(left, right) && segmentsMatch(left.withContents, right.withContents, true);
}

const composed = (path: string) => (/[^ -~]/.test(path) ? path.normalize('NFC') : path);
const fold = (path: string) => composed(path).toLowerCase();

type Parts = ReturnType<typeof parsePath>;

function parsePath(path: string) {
  const [glob, segments] = [isGlob(path), segmentsOf(path)];
  const name = path.slice(path.lastIndexOf('/') + 1);
  // `src/api` and `packages/*` are taken for folders; `Makefile`, `a.ts` and `*.ts` are not.
  const isFile = path !== ROOT && (name.includes('.') || (!glob && /[A-Z]/.test(name)));
  return {
    glob,
    segments,
    prefix: segments.map((segment) => `${segment}/`).join(''),
    withContents: isFile ? segments : [...segments, '**'],
    /** What every file that it names ends with. */
    ending: isFile ? (fold(name).split(/[*?]/).at(-1) ?? '') : '',
  };
}

const CACHE_SIZE = 20_000;
const cache = new Map<string, Parts>();

/** Cached, since one glob is compared with every path beneath its folder. */
function partsOf(path: string): Parts {
  if (cache.size > CACHE_SIZE) cache.clear();
  return entryOf(cache, path, () => parsePath(path));
}

const endAlike = (a: Parts, b: Parts) => a.ending.endsWith(b.ending) || b.ending.endsWith(a.ending);

const segmentsMatch = (a: string[], b: string[], mutual: boolean) =>
  wildcardsMatch(a, b, '**', mutual, (left, right) =>
    wildcardsMatch(
      left,
      right,
      '*',
      mutual,
      (x, y) => x === y || x === '?' || (mutual && y === '?'),
    ),
  );

/**
 * Whether pattern `a` can match `b`, where `star` in `a` (and in `b`, if `mutual`) matches any
 * sequence. Glob libraries match a glob against a name, and cannot compare two globs.
 */
function wildcardsMatch(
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
