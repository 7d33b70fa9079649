import braces from 'braces';
import { isGlob, normalizePath, ROOT } from '../paths';
import type { Spanned } from '../plan';

const MOST_EXPANSIONS = 256;

/**
 * The paths in a scope. An entry may be one path, several, or prose. `isKnown` says whether the
 * repository or a task has a path, which tells the folder `docs` from the word.
 */
export function scopePaths(
  entries: Spanned<string>[],
  { root, isKnown }: { root: string | undefined; isKnown: (path: string) => boolean },
): Spanned<string>[] {
  const normalize = (written: string) => normalizePath(written, root);
  return entries.flatMap(({ value, span }) => {
    const entry = value.trim();
    if (entry === '') return [];
    const words = entry
      .split(/\s+|[,;](?![^{]*\})/)
      .map((word) => word.replace(/^\(([^)]*)$|^([^(]*)\)$|^\((.*)\)$/, '$1$2$3'))
      .map((word) => word.replace(/^[`'"]+|[`'"]+[.:]?$|(?<=\w)[.:]$/g, ''))
      .filter((word) => word !== '');
    const isList = entry.split(',').length === words.length;
    const isPath = (word: string) =>
      looksLikePath(word) || (isList && (entries.length > 1 || isKnown(normalize(word))));
    const isOnePath = words.length > 1 && (SPACED_PATH.test(entry) || isKnown(normalize(entry)));
    const paths = isOnePath ? [entry] : words.filter(isPath);
    return paths.flatMap(expand).map((path) => ({ value: normalize(path), span }));
  });
}

/** Such as `docs/User Guide.md`: it opens as a path, and only its end closes one. */
const SPACED_PATH = /^[\w.-]+\/(?:[\p{L}\p{N}_/-]*[\p{L}\p{N}] )+[\p{L}\p{N}_-]+(?:\.\w+|\/)$/u;

const looksLikePath = (word: string) =>
  !/^(n\/a|and\/or|e\.g|i\.e|\?+)$/i.test(word) &&
  (word === ROOT || isGlob(word) || /[/\\]|\.[a-z][\w-]*$|^[A-Z]\w*file$/.test(word));

/** Ranges and endless nests are left as they are written. */
function expand(path: string): string[] {
  const choices = path.split(',').length - 1;
  if (!path.includes('{') || path.includes('..') || path.length > 1000) return [path];
  const groups = path.split('{').length - 1;
  const atMost = (1 + choices / groups) ** groups;
  return atMost > MOST_EXPANSIONS ? [path] : braces.expand(path.replaceAll('\\', '/'));
}
