import { posix } from 'node:path';
import { unique } from '../../base/collections';
import type { Checkout } from './checkout';
import { WrittenFiles, type WrittenFile } from './evidence';
import { baseName, endAlike } from './mentioned-paths';
import { cached, captures, quotedIn } from '../scan';

// Reads the imports of the common languages, and finds the files that they mean.

/** One interpretation of an import. `module` is a path with no extension, which may begin with `./`. */
interface Import {
  written: string;
  module: string;
}

/**
 * Matches the extensions that `moduleOf` strips. It strips two from `palette.css.ts`, since that
 * file is imported as `palette.css`.
 */
const SOURCE_FILE =
  /(\.d|\.(?:s?css|less|svelte|vue|json|svg)(?=\.[jt]s$))?\.([cm]?[jt]sx?|vue|svelte|astro|py|rb|rs|go|java|kt|scala|php|dart|h|hpp|proto|json|s?css|less|svg)$/;

/** The name by which other files import this one. Go imports a folder, and Sass drops a `_`. */
const moduleOf = (path: string) =>
  path.endsWith('.go')
    ? posix.dirname(path)
    : path
        .replace(/_(?=[^/_]+\.scss$)/, '')
        .replace(SOURCE_FILE, '')
        .replace(/\/(index|mod|__init__)$/, '');

const QUOTED =
  /(?:\b(?:from|import|require(?:_relative|_once)?|mock|include|new URL)|@use|@forward)[ (]+['"]([^'"\s]+)['"]/g;
const GO_BLOCK = /^import \(([^()]*)\)/gm;
const PYTHON = /^[ \t]*from ([\w.]+) import (?:\(([^()]*)\)|([\w ,*]+))/gm;
/** Python's `import a.b as c`, Java's `import a.B;`, Rust's `use a::b::{c, d}`, PHP's `use A\B;`. */
const JOINED =
  /^[ \t]*(?:import (?:static )?([\w.]+)(?: as \w+)?;?[ \t]*(?:#.*)?\r?$|(?:pub )?use ([\w:\\]+)(?:\{([^;]{0,500})\})?)/gm;
const RUST_MODULE = /^[ \t]*(?:pub(?:\(\w+\))? )?mod (\w+);/gm;

/**
 * Lists the modules that an import could mean. Its last name may be an item in a module, and each
 * imported item may itself be a module.
 */
function readings(written: string, items = ''): Import[] {
  const dots = /^\.*/.exec(written)?.[0].length ?? 0;
  const start = dots === 0 ? '' : './' + '../'.repeat(dots - 1);
  const names = written.split(/[.:\\]+/).filter((name) => !/^(crate|super|self|App|)$/.test(name));
  const inner = captures(items.replace(/#.*/g, ''), /(?:^|[,{])\s*(\w+)/g);
  return [names, ...(items ? inner.map((item) => [...names, item]) : [names.slice(0, -1)])]
    .filter((parts) => parts.length > 0)
    .map((parts) => ({ written, module: start + parts.join('/') }));
}

export const importsIn = cached((scan): Import[] => {
  const code = [scan.code, ...quotedIn(scan)].join('\n');
  const inBlocks = captures(code, GO_BLOCK).flatMap((block) => captures(block, /"([^"\s]+)"/g));
  const quoted = unique([...captures(code, QUOTED), ...inBlocks]).map((written) => ({
    written,
    module: moduleOf(written.replace(/^package:\w+\//, 'lib/').replace(/\?.*/, '')),
  }));
  const joined = [...code.matchAll(PYTHON), ...code.matchAll(JOINED)].flatMap((match) => {
    const [written = '', items] = match.slice(1).filter(Boolean);
    return readings(written, items);
  });
  const declared = captures(code, RUST_MODULE).map((name) => ({ written: name, module: name }));
  // A quoted bare name is a package.
  return [...quoted.filter(({ written }) => /[./#]/.test(written)), ...joined, ...declared];
});

/** The packages that a task's code imports, by the first part of their names. */
export const packagesIn = cached(({ code }) => {
  const names = [...captures(code, QUOTED), ...captures(code, PYTHON), ...captures(code, JOINED)];
  return new Set(names.flatMap((name) => /^(?:@[\w.-]+\/)?[\w-]+/.exec(name) ?? []));
});

/**
 * The files that the tasks added so far write, indexed so that an import can be resolved to them.
 */
export class Modules extends WrittenFiles {
  constructor(private readonly checkout: Checkout) {
    super((path) => {
      const isCode = SOURCE_FILE.test(path) && !path.endsWith('_test.go');
      return isCode ? baseName(moduleOf(path).replace(/\/src$/, '')) : '/';
    });
  }

  /**
   * Finds the files that an import in one of the files `from` could mean. `exact` means that more
   * than the last name matches. `own` means that it could also be one of `from`.
   */
  find({ module }: Import, from: string[]): { found: WrittenFile[]; exact: boolean; own: boolean } {
    const places = module.startsWith('.')
      ? from.map((path) => posix.join(path, '..', module))
      : from.flatMap((path) => this.aliased(module, path));
    const tail = module.replace(/^(\.{0,2}\/|[@~#]\/?|\$)+/, '');
    const isOwn = () => from.some((path) => endAlike(moduleOf(path), tail));
    const placed = unique(places).flatMap((place) =>
      this.named(baseName(place)).filter(({ path }) => moduleOf(path) === place),
    );
    if (placed.length > 0) return { found: placed, exact: true, own: isOwn() };
    // The entry of the workspace package `@shop/cart` is `packages/cart/src/index.ts`.
    const inPackage = /^@[^/]+\/(.+)/.exec(module)?.[1];
    const found = this.named(baseName(tail)).filter(
      ({ path }) =>
        endAlike(moduleOf(path), tail) ||
        (inPackage && endAlike(moduleOf(path).replace(/\/src\b/, ''), inPackage)),
    );
    return {
      found,
      exact: !module.startsWith('.') && tail.includes('/'),
      own: found.length > 0 && isOwn(),
    };
  }

  private aliased(module: string, importer: string): string[] {
    const alias = this.checkout
      .aliasesAt(posix.dirname(importer))
      .find(({ prefix }) => (prefix.endsWith('/') ? module.startsWith(prefix) : module === prefix));
    return alias ? [moduleOf(alias.target + module.slice(alias.prefix.length))] : [];
  }
}
