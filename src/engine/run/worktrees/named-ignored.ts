// Files that git ignores and the plan names. Each lands or is saved; none goes with its worktree.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../../base/collections';
import { listOf } from '../../base/words';
import { covers, isGlob, overlaps, pathKey } from '../../plan/paths';
import type { Run } from '../context/run';
import type { RunTask } from '../core/spec';
import { setUpOutput, statsOf } from './set-up-output';

/** What tools write. A plan that names `src/` does not mean the caches in it. */
const GENERATED =
  /(^|\/)(node_modules|\.?venv|site-packages|__pycache__|dist|build|out|target|obj|coverage|\.[\w-]*cache|\.(next|nuxt|turbo|svelte-kit|gradle|tox|git|DS_Store)|[^/]*\.(egg-info|tsbuildinfo|pyc))(\/|$)/;
const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|html|s?css|pyi?|rb|go|rs|java|kt|scala|swift|dart|php|exs?|cs|[ch](pp)?|cc|lua|sh)$/;
const PERSONAL = /(^|[/._-])(local|secrets?|private|credentials?|env|keys?|te?mp)[/._-]/i;

/**
 * Whether a declared file lands though git ignores it. Source code that a broad rule such as `lib/`
 * catches does. What people ignore on purpose does not: settings, keys, data and build output.
 */
export const landsThoughIgnored = (path: string) =>
  SOURCE.test(path) && !GENERATED.test(path) && !PERSONAL.test(path);

/** The files among a worktree's `ignored` files and folders that the plan names, and agents wrote. */
export function namedIgnored(run: Run, folder: string, ignored: string[]): string[] {
  if (ignored.length === 0) return [];
  const patterns = unique(run.state.spec.tasks.flatMap(({ writes }) => writes));
  const fromSetUp = setUpOutput(run, folder);
  // A pattern names generated files only if it spells out the generated folder.
  const names = (pattern: string, path: string) => GENERATED.test(pattern) || !GENERATED.test(path);
  const within = (entry: string, candidates: string[]): string[] => {
    const isFolder = entry.endsWith('/');
    const reaching = candidates.filter(
      (pattern) => (isFolder ? overlaps : covers)(pattern, entry) && names(pattern, entry),
    );
    if (reaching.length === 0) return [];
    if (!isFolder) return fromSetUp(entry) || isUnchangedCopy(run, folder, entry) ? [] : [entry];
    return readdirSync(join(folder, entry), { withFileTypes: true }).flatMap((child) => {
      if (child.isDirectory())
        return child.name === '.git' ? [] : within(`${entry}${child.name}/`, reaching);
      return child.isFile() || child.isSymbolicLink() ? within(entry + child.name, reaching) : [];
    });
  };
  return unique(ignored.flatMap((entry) => within(entry, patterns)));
}

function isUnchangedCopy({ state }: Run, folder: string, path: string): boolean {
  const [copy, original] = [join(folder, path), join(state.spec.checkout, path)];
  if (!state.setUps.get(folder)?.included.includes(path) || !statsOf(original)) return false;
  return !statsOf(copy)?.isFile() || readFileSync(copy).equals(readFileSync(original));
}

/** Those of the named files that land with these tasks: a declared file, or one in a declared folder. */
export function landingWith(run: Run, folder: string, tasks: RunTask[], named: string[]): string[] {
  const included = run.state.setUps.get(folder)?.included ?? [];
  const declared = tasks.flatMap(({ writes }) => writes).filter((path) => !isGlob(path));
  const isDeclared = (path: string) =>
    declared.some((name) => [path, dirname(path)].some((own) => pathKey(own) === pathKey(name)));
  return named.filter(
    (path) => landsThoughIgnored(path) && !included.includes(path) && isDeclared(path),
  );
}

export function noteIgnored(run: Run, { id }: RunTask, landing: string[], kept: string[]): void {
  if (landing.length > 0) {
    run.note(`Task ${id} declares ${listOf(landing)}, so that is committed though git ignores it.`);
  }
  if (kept.length > 0) {
    run.note(
      `Task ${id} wrote ${listOf(kept)}, which git ignores. That does not land, and is kept as saved work.`,
    );
  }
}
