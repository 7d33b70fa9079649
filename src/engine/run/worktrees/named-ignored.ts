// Files that git ignores and the plan names. Each lands or is saved; none goes with its worktree.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../../base/collections';
import { listOf } from '../../base/words';
import { filesNamed, GENERATED } from '../../git/ignored-files';
import { statsOf } from '../../git/worktrees';
import { isGlob, pathKey } from '../../plan/paths';
import type { Run } from '../context/run';
import type { RunTask } from '../core/spec';
import { setUpOutput } from './left-out';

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
  const declared = run.state.spec.tasks.flatMap(({ writes }) => writes);
  const patterns = unique([...declared, ...mentionedFiles(run, folder)]);
  const fromSetUp = setUpOutput(run, folder);
  return filesNamed(folder, ignored, patterns).filter(
    (path) => !fromSetUp(path) && !isUnchangedCopy(run, folder, path),
  );
}

/** The worktree's files that the plan's prose names in backticks, as in "add it to `.env.local`". */
function mentionedFiles({ planText }: Run, folder: string): string[] {
  const prose = planText.replace(/^[ \t]*(`{3,}|~{3,})[^]*?^[ \t]*\1/gm, '');
  const words = unique(prose.match(/(?<=`)[^`\s]+(?=`)/g) ?? []);
  return words
    .map((word) => word.replace(/^\.\//, ''))
    .filter((path) => !GENERATED.test(path) && statsOf(join(folder, path))?.isFile());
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
