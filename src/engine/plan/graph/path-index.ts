import { entryOf } from '../../base/collections';
import { isGlob, overlaps, segmentsOf } from '../paths';

interface PathEntry<T> {
  path: string;
  value: T;
}

interface Folder<T> {
  children: Map<string, Folder<T>>;
  /** The paths that end here, and the globs whose first wildcard comes next. */
  here: Set<PathEntry<T>>;
  beneath: Set<PathEntry<T>>;
}

const emptyFolder = <T>(): Folder<T> => ({
  children: new Map(),
  here: new Set(),
  beneath: new Set(),
});

/**
 * A trie of paths and globs. It finds those that overlap a path without comparing it to each one.
 */
export class PathIndex<T> {
  private readonly root = emptyFolder<T>();

  add(path: string, value: T): void {
    const entry = { path, value };
    for (const set of this.setsOf(path)) set.add(entry);
  }

  remove(entry: PathEntry<T>): void {
    for (const set of this.setsOf(entry.path)) set.delete(entry);
  }

  overlapping(path: string): PathEntry<T>[] {
    return [...this.search(path)];
  }

  overlapsAny(path: string): boolean {
    return !this.search(path).next().done;
  }

  private *search(path: string) {
    const { above, folder } = this.walk(path);
    for (const set of [...above.map(({ here }) => here), folder.here, folder.beneath]) {
      for (const entry of set) if (overlaps(entry.path, path)) yield entry;
    }
  }

  private setsOf(path: string) {
    const { above, folder } = this.walk(path);
    return [...above.map(({ beneath }) => beneath), folder.here];
  }

  private walk(path: string) {
    const above: Folder<T>[] = [];
    let folder = this.root;
    for (const segment of segmentsOf(path)) {
      if (isGlob(segment)) break;
      above.push(folder);
      folder = entryOf(folder.children, segment, emptyFolder<T>);
    }
    return { above, folder };
  }
}
