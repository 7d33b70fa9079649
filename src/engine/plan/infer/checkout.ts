import { posix } from 'node:path';
import { entryOf, unique } from '../../base/collections';
import type { RepositoryFiles } from '../graph/graph';
import { isGlob, isOutsideRepository, normalizePath } from '../paths';
import type { Task } from '../plan';
import { identifiersIn } from './identifiers';
import { cached, type Scan } from '../scan';

/** A prefix that a bundler reads as a folder, such as `~ui/` for `src/components/`. */
interface Alias {
  prefix: string;
  target: string;
}

const ALIAS_FILES = ['tsconfig.json', 'tsconfig.base.json', 'tsconfig.app.json', 'jsconfig.json'];

/** Every keystroke checks these files for changes, so only this many are read for a huge plan. */
const MOST_FILES = 500;

const scans = new WeakMap<object, Scan>();
const wordsIn = cached(({ code }) => new Set(identifiersIn(code)));

/** The `paths` of a tsconfig, or the `imports` of a package.json. Either may hold comments. */
const aliasesIn = cached(({ code }) => {
  const base = /"baseUrl"\s*:\s*"([^"]*)"/.exec(code)?.[1] ?? '.';
  const block = /"(?:paths|imports)"\s*:\s*\{([^{}]*)/.exec(code)?.[1] ?? '';
  return Array.from(
    block.matchAll(/"([^"*]+)\*?"\s*:\s*(?:\[\s*)?"([^"*]*)[^"]*"/g),
    ([, prefix = '', target = '']) => ({ prefix, target: posix.join(base, target) }),
  );
});

/** The repository's existing code, limited to the files that the plan lists. */
export class Checkout {
  private readonly sources = new Map<string, Scan | undefined>();
  private readonly aliases = new Map<string, Alias[]>();
  private words: Set<string>[] | undefined;

  constructor(
    private readonly tasks: Task[],
    private readonly files: RepositoryFiles | undefined,
  ) {}

  /** Reads a file as a `Scan` whose `code` is the file's text. */
  source(path: string): Scan | undefined {
    if (this.sources.has(path) || this.sources.size >= MOST_FILES) return this.sources.get(path);
    const isReadable = !isGlob(path) && !isOutsideRepository(path) && this.files?.exists(path);
    const file = isReadable ? this.files?.read?.(path) : undefined;
    const scan = file && entryOf(scans, file, () => ({ name: '', prose: '', code: file.text }));
    this.sources.set(path, scan);
    return scan;
  }

  /** Whether this exact name appears in a file that some task lists. */
  hasName(name: string): boolean {
    this.words ??= unique(this.tasks.flatMap(({ files }) => files.map(({ path }) => path)))
      // Documents are skipped, since they name things that do not exist yet.
      .filter((path) => this.files && !/\.(mdx?|txt|rst)$/.test(path))
      .flatMap((path) => this.source(normalizePath(path, this.files?.root)) ?? [])
      .map(wordsIn);
    return this.words.some((words) => words.has(name));
  }

  /** Whether this identifier already appears in the file. */
  holds(path: string, name: string): boolean {
    const source = this.source(path);
    return source !== undefined && wordsIn(source).has(name);
  }

  /** The import aliases that apply in a folder, nearest first. */
  aliasesAt(folder: string): Alias[] {
    if (!this.files || isOutsideRepository(folder)) return [];
    return entryOf(this.aliases, folder, () => [
      ...[...ALIAS_FILES, 'package.json']
        .map((name) => posix.join(folder, name))
        .flatMap((path) => (this.files?.exists(path) && this.source(path)) || [])
        .flatMap(aliasesIn)
        .map(({ prefix, target }) => ({ prefix, target: posix.join(folder, target) })),
      ...(folder === '.' ? [] : this.aliasesAt(posix.dirname(folder))),
    ]);
  }
}
