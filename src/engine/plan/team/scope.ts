import type { Spanned } from '../../base/text';
import { isGlob, normalizePath, ROOT } from '../paths';
import { expandBraces, isSurelyPath, looksLikePath } from '../read/files/path-shape';

const NO_PATH = /^(n\/a|none|tbd|todo|unknown|\?+|-|\.{3}|…)$/i;
const SPACED_PATH = /^[\w.-]+\/(?:[\p{L}\p{N}_/-]*[\p{L}\p{N}] )+[\p{L}\p{N}_-]+(?:\.\w+|\/)$/u;

interface Surroundings {
  root: string | undefined;
  /** Whether the scope is a YAML list, where one word is a path. */
  inList: boolean;
  /** Whether the repository or a task has a path, which tells the folder `docs` from the word. */
  isKnown: (path: string) => boolean;
}

/** The paths in a scope. An entry may be one path, several, or prose. May throw `TooLarge`. */
export function scopePaths(
  entries: Spanned<string>[],
  { root, inList, isKnown }: Surroundings,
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
    const isProse = entry.split(/[,;](?![^{]*\})/).length < words.length;
    const isPath = (word: string) =>
      isProse
        ? isSurelyPath(word) || (word.includes('/') && isKnown(normalize(word)))
        : isGlob(word) ||
          word === ROOT ||
          looksLikePath(word) ||
          inList ||
          isKnown(normalize(word));
    // A path with a space in it, such as `docs/User Guide.md`.
    const isOnePath = isProse && (isKnown(normalize(entry)) || SPACED_PATH.test(entry));
    const paths = isOnePath ? [entry] : words.filter((word) => !NO_PATH.test(word) && isPath(word));
    return paths
      .flatMap((path) => expandBraces(path, span))
      .map((p) => ({ value: normalize(p), span }));
  });
}
