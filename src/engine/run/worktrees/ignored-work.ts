// Files that agents wrote and git ignores. Each lands or is saved. Only dependencies, caches and
// build output are deleted with a worktree.
import { readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { unique } from '../../base/collections';
import { listOf } from '../../base/words';
import {
  filesNamed,
  filesWorthKeeping,
  GENERATED,
  ignoreRules,
  isSourceCode,
} from '../../git/ignored-files';
import { gitOnDisk } from '../../git/snapshot';
import { statsOf } from '../../git/worktrees';
import { covers, isGlob, pathKey } from '../../plan/paths';
import type { Run } from '../context/run';
import type { RunTask } from '../core/spec';
import { setUpOutput } from './left-out';

const PERSONAL = /(^|[/._-])(local|secrets?|private|credentials?|env|keys?|te?mp)[/._-]/i;

/**
 * Whether a declared file lands though git ignores it. Source code that a broad rule such as `lib/`
 * catches does. What people ignore on purpose does not: settings, keys, data and build output.
 */
export const landsThoughIgnored = (path: string) =>
  isSourceCode(path) && !GENERATED.test(path) && !PERSONAL.test(path);

/** The files among a worktree's `ignored` files and folders that agents wrote. */
export function ignoredWork(run: Run, folder: string, ignored: string[]): string[] {
  if (ignored.length === 0) return [];
  const declared = run.state.spec.tasks.flatMap(({ writes }) => writes);
  const patterns = unique([...declared, ...mentionedFiles(run, folder)]);
  const fromSetUp = setUpOutput(run, folder);
  const caches = run.config.planloom.worktrees.keep.map((kept) => `**/${kept.replace(/^\//, '')}`);
  const isCache = (path: string) => caches.some((cache) => covers(cache, path.replace(/\/$/, '')));
  const named = filesNamed(folder, ignored, patterns);
  return unique([...named, ...filesWorthKeeping(folder, ignored, isCache)]).filter(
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

/** The `written` files that land with these tasks: source code that they declare, or that their work uses. */
export async function landingWith(
  run: Run,
  { folder, base }: { folder: string; base: string },
  tasks: RunTask[],
  written: string[],
): Promise<string[]> {
  const included = run.state.setUps.get(folder)?.included ?? [];
  const declared = tasks.flatMap(({ writes }) => writes).filter((path) => !isGlob(path));
  const isDeclared = (path: string) =>
    landsThoughIgnored(path) &&
    declared.some((name) => [path, dirname(path)].some((own) => pathKey(own) === pathKey(name)));
  const sources = written.filter((path) => isSourceCode(path) && !included.includes(path));
  const landing = sources.filter(isDeclared);
  const others = sources.filter(
    (path) => !isDeclared(path) && !PERSONAL.test(path) && !isGenerated(folder, path),
  );
  return others.length > 0 ? withUsed(run, folder, base, landing, others) : landing;
}

const textOf = (folder: string, path: string) =>
  statsOf(join(folder, path))?.isFile() ? readFileSync(join(folder, path), 'utf8') : '';

/** Whether a tool made the file: it says so, or it mirrors a file that it was compiled from. */
function isGenerated(folder: string, path: string): boolean {
  const mark = /generated|do not edit|sourceMappingURL=|"__esModule"/i;
  const text = textOf(folder, path);
  if (/(^|\/)_*gen(erated)?_*\//.test(path) || mark.test(text.slice(0, 500) + text.slice(-200))) {
    return true;
  }
  const parts = path.replace(/(\.d)?\.\w+$/, '').split('/');
  return parts
    .flatMap((_, at) => [parts, ...(at < parts.length - 1 ? [parts.with(at, 'src')] : [])])
    .flatMap((stem) => COMPILED_FROM.map((extension) => posix.join(...stem) + extension))
    .some((source) => source !== path && statsOf(join(folder, source)));
}

const COMPILED_FROM = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.scss', '.less', '.coffee'];

/** Adds to `landing` each of the `others` that the new code refers to, directly or through another. */
async function withUsed(
  run: Run,
  folder: string,
  base: string,
  landing: string[],
  others: string[],
) {
  const git = gitOnDisk(run.repository, folder);
  const [diff, untracked, inBase, rules] = await Promise.all([
    git.ask(['diff', '--no-ext-diff', '--unified=0', '--no-prefix', base, '--']),
    git.ask(['ls-files', '-z', '--others', '--exclude-standard']),
    run.git.list(['ls-tree', '-r', '-z', '--name-only', base]).then((paths) => new Set(paths)),
    ignoreRules(git, others),
  ]);
  const whole = (path: string) => ({ path, lines: textOf(folder, path).split('\n') });
  const users = [...(untracked?.split('\0') ?? []), ...landing].filter(isSourceCode).map(whole);
  for (const patch of diff?.split(/^\+\+\+ /m).slice(1) ?? []) {
    const [path = '', ...lines] = patch.split('\n');
    if (isSourceCode(path.trim())) users.push({ path, lines: lines.filter((l) => l[0] === '+') });
  }
  // A rule for the file or its type, or the same file in the checkout, shows that it is ignored on purpose.
  const isAccident = (path: string) =>
    !rules.get(path)?.includes(`${posix.extname(path)} in `) &&
    !statsOf(join(run.state.spec.checkout, path));
  const unused = new Set(others.filter((path) => !inBase.has(path) && isAccident(path)));
  const used = others.filter((path) => inBase.has(path));
  for (const user of users) {
    for (const path of [...unused].filter((each) => refersTo(user, each))) {
      unused.delete(path);
      used.push(path);
      users.push(whole(path));
    }
  }
  return [...landing, ...used];
}

/** The files that stand for their folder in an import. In Go, every file does. */
const FOLDER_ENTRY = /(^|\/)(index\.\w+|__init__\.py|mod\.rs)$|\.go$/;

/** Whether a line names the file with its folder, as `./lib/util` and `from lib import util` do. */
function refersTo(user: { path: string; lines: string[] }, path: string): boolean {
  const { dir, name } = posix.parse(path);
  const isBeside = posix.dirname(user.path) === dir;
  const wanted = FOLDER_ENTRY.test(path) ? [] : [name];
  if (!isBeside) wanted.push(posix.basename(dir));
  return user.lines.some((line) => {
    const words = line.split(/[^\p{L}\d_-]+/u);
    return wanted.flatMap((each) => each.split('.')).every((word) => words.includes(word));
  });
}

export function noteIgnored(run: Run, { id }: RunTask, landing: string[], kept: string[]): void {
  if (landing.length > 0) {
    run.note(`Task ${id} needs ${listOf(landing)}, so that is committed though git ignores it.`);
  }
  if (kept.length > 0) {
    run.note(
      `Task ${id} wrote ${listOf(kept)}, which git ignores. That does not land, and is kept as saved work.`,
    );
  }
}
