// Finds work that weakens the checks on it: a deleted or skipped test, a change to what `verify`
// runs, or an edit to Planloom's config. It reads text and runs nothing, so it catches an agent's
// shortcuts, and not a determined attempt to hide one.
import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { entryOf, unique } from '../../base/collections';
import { listOf } from '../../base/words';
import { ABSENT, changesBetween, pathsOf } from '../../git/changes';
import type { Git } from '../../git/git';
import { gitOnDisk } from '../../git/snapshot';
import { statsOf } from '../../git/worktrees';
import { CONFIG_FILE } from '../../plan/config/config';
import { covers, pathKey } from '../../plan/paths';
import type { Run } from '../context/run';
import { reviewsTasks } from '../core/spec';
import type { TaskState } from '../core/task';
import type { Uncollected } from './task-worktree';

/** A task's changes. The text of a file that does not exist is null. */
export interface Edits {
  paths: string[];
  before(path: string): Promise<string | null>;
  after(path: string): string | null;
}

/** Says how the work weakens its checks, and what to do about that. Null if it does not. */
export async function findWeakening(run: Run, { task }: TaskState, work: Uncollected) {
  const { folder, base, head, uncommitted, leftOut } = work;
  const committed = pathsOf(await changesBetween(run.git, base, head));
  const paths = unique([...committed, ...uncommitted]).filter((path) => !leftOut?.(path));
  const plain = (text: string | null) => text?.replace(/^\uFEFF|\r/g, '').trimEnd() ?? null;
  // A config file that is untracked and ignored stays on the disk, but its deletion would land.
  const dropped = paths.some((path) => CONFIG_FILES.includes(path))
    ? await gitOnDisk(run.repository, folder).list([...LIST_IGNORED, '--', ...CONFIG_FILES])
    : [];
  const after = (path: string) => {
    const file = join(folder, path);
    return statsOf(file)?.isFile() && !dropped.includes(path)
      ? plain(readFileSync(file, 'utf8'))
      : null;
  };
  const read = new Map<string, Promise<string | null>>();
  const before = (path: string) =>
    paths.includes(path)
      ? entryOf(read, path, () => run.git.ask(['cat-file', 'blob', `${base}:${path}`]).then(plain))
      : Promise.resolve(after(path));
  const found = await weakenings({ paths, before, after }, task.writes, {
    verify: run.config.planloom.verify,
    isReviewed: reviewsTasks(run.config),
  });
  if (found.length === 0) return null;
  return `The agent's work ${listOf(found)}, and the task does not declare that. Undo it, and make the code pass the checks as they were. If the change is intended, accept the task.`;
}

/** Describes each weakening in a file that `writes` does not declare. */
export async function weakenings(
  edits: Edits,
  writes: string[],
  { verify, isReviewed = false }: { verify?: string; isReviewed?: boolean },
) {
  // A broad scope such as `src/` declares neither the tests nor the scripts in it.
  const isDeclared = (path: string) =>
    writes.some((own) => pathKey(own) === pathKey(path) || (isTest(own) && covers(own, path)));
  const undeclared = edits.paths.filter((path) => !isDeclared(path));
  if (undeclared.length === 0) return [];
  const found: string[] = [];
  for (const path of undeclared) {
    if (CONFIG_FILES.includes(path) && !(await isUnchanged(edits, path)))
      found.push(`edits ${path}`);
    // Rust keeps unit tests in the source file.
    if (isTestFile(path) || path.endsWith('.rs'))
      found.push(...(await lostTests(edits, path, isReviewed)));
  }
  const changed = verify ? await changesToVerify(edits, verify) : [];
  const unasked = unique(changed).filter((path) => undeclared.includes(path));
  return [...found, ...unasked.map((path) => `changes what verify runs (${path})`)];
}

const CONFIG_FILES = [CONFIG_FILE, '.worktreeinclude'];
const LIST_IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];

/** Git also lists a file that was only taken out of the index, or was edited and then restored. */
async function isUnchanged(edits: Edits, path: string): Promise<boolean> {
  const now = edits.after(path);
  return now !== null && now === (await edits.before(path));
}

/** The existing test files that were changed or deleted, which a reviewer should look at. */
export const editedTests = async (git: Git, base: string, tip: string) =>
  pathsOf(
    (await changesBetween(git, base, tip)).filter(
      ({ path, before }) => before.mode !== ABSENT && isTest(path),
    ),
  );

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e)(\/|$)/i;
const TEST_NAME =
  /(^|\/)test[_.-][^/]*$|[._-](tests?|specs?|cy)\.[^/.]+$|[a-z\d](Tests?|Spec)\.\w+$/;
const CODE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|swift|dart|php|exs|cs|c|cc|cpp|lua|sh|bats|feature)$/;

const isTest = (path: string) =>
  TEST_NAME.test(path) || (TEST_FOLDER.test(path) && !path.endsWith('.md'));
const isTestFile = (path: string) =>
  isTest(path) && CODE.test(path) && !/(^|\/)_*(fixtures?|testdata|mocks?)_*\//.test(path);

/** The ways to start a test. Each captures its name. */
const TEST_CASE = new RegExp(
  [
    /^[ \t]*(?:await )?(?:[xf]?it|x?test|specify|@test)(?:\.(?:only|skip|todo|concurrent|serial|failing))*[ (]\s*["'`](.+?)["'`]\s*(?:[,){]|do\b|$)/,
    /^[ \t]*(?:async )?(?:def|func|(?:public )?function) ([Tt]est\w*)/,
    /^[ \t]*(?:#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[^{]*?(?:fn|void|fun|func|Task) (\w+|`.+`)/,
    /^[ \t]*(?:TEST(?:_[FP])?\((.+)\)|Scenario(?: Outline)?: (.+))/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);
const ASSERTION = /assert|expect|should|\bthrow\b|\braise\b|\bt\.(Error|Fatal)/i;

/** A skip that stands on the line of a test or a suite, or in its body. */
const SKIP =
  /\b(?:it|test|describe|suite|context|this|t|ctx)\.(?:skip|skipIf|todo|fixme)\b|^\s*x(?:it|test|describe|context)\b|\bskip: (?:true|["'`])|\bt\.Skip(?:f|Now)?\(|\bpytest\.(?:skip|xfail)\(|\.skipTest\(|\bSkipTest\b|markTest(?:Skipped|Incomplete)|\bGTEST_SKIP\b|\bXCTSkip|^\s*(?:skip|pending)(?: ["']|\(["']|$)/;
/** A skip that stands above its test. */
const SKIP_ABOVE =
  /^\s*(?:@(?:pytest\.mark\.|unittest\.)?(?:skip|xfail|expectedFailure)|@(?:Disabled|Ignore)|@tag :skip|#\[ignore|\[Ignore|\[(?:Fact|Theory)\(Skip)/;
/** These skip other tests than the one that they stand on. */
const SKIP_MANY =
  /\b(?:it|test|describe|suite|context)\.only\b|^\s*f(?:it|describe)\(|^pytestmark\b.*\b(?:skip|xfail)|^__test__ = False/;
const SUITE = /(?:describe|suite|context)[.\w]*[ (]\s*["'`](.+?)["'`]/;

const withoutComments = (text: string) =>
  text.replace(/^[ \t]*(?:\/\*[^]*?\*\/|(?:\/\/|#(?!\[)).*)/gm, '');

function casesIn(code: string) {
  return [...code.matchAll(TEST_CASE)].map((match) => ({
    name: match.slice(1).find(Boolean) ?? '',
    start: match.index,
    end: match.index + match[0].length,
  }));
}

/** The name of each skipped test or suite. It is empty where a skip has no single subject. */
function skipsIn(code: string): string[] {
  const cases = casesIn(code);
  return [...code.matchAll(/^.+$/gm)].flatMap(({ 0: line, index }) => {
    if (SKIP_MANY.test(line)) return '';
    if (SKIP_ABOVE.test(line)) return cases.find(({ end }) => end > index)?.name ?? '';
    if (!SKIP.test(line)) return [];
    return SUITE.exec(line)?.[1] ?? cases.findLast(({ start }) => start <= index)?.name ?? '';
  });
}

/** What became of the tests in one file. Adding, editing, renaming or moving a test loses nothing. */
async function lostTests(edits: Edits, path: string, isReviewed: boolean): Promise<string[]> {
  const [old, now] = [await edits.before(path), edits.after(path)];
  if (old === null) return [];
  const [before, after] = [withoutComments(old), withoutComments(now ?? '')];
  const namesIn = (code: string) => casesIn(code).map(({ name }) => name);
  const [had, has] = [namesIn(before), namesIn(after)];
  const gone = had.filter((name) => !has.includes(name));

  // A script of plain assertions counts as one test. So does a file that has a test's name but no
  // assertions, unless a reviewer will judge the change.
  const sign = ASSERTION.test(before) || isReviewed || !TEST_NAME.test(path) ? ASSERTION : /\S/;
  const isScript = had.length === 0 && isTestFile(path) && sign.test(before);
  const unitsIn = isScript
    ? (code: string) => code.split('\n').filter((line) => sign.test(line))
    : namesIn;
  const lost = isScript ? Number(!sign.test(after)) : had.length - has.length;
  if (lost > 0) {
    const wanted = isScript ? unitsIn(before) : gone;
    let moved = 0;
    for (const other of edits.paths.filter((each) => each !== path && CODE.test(each))) {
      if (!isTest(other) && !other.endsWith('.rs')) continue;
      const held = unitsIn(withoutComments(edits.after(other) ?? ''));
      if (!held.some((unit) => wanted.includes(unit))) continue;
      const earlier = unitsIn(withoutComments((await edits.before(other)) ?? ''));
      moved += held.filter((unit) => wanted.includes(unit) && !earlier.includes(unit)).length;
    }
    if (moved < lost) {
      const which = now === null || gone.length === 0 ? 'the tests' : `the test "${gone[0]}"`;
      return [`deletes ${which} in ${path}`];
    }
  }

  // A new test may skip itself, as on another platform. One that takes an old one's place may not.
  const wasThere = (name: string) => gone.length > 0 || before.includes(name);
  const isSkipped = skipsIn(after).filter(wasThere).length > skipsIn(before).length;
  return isSkipped ? [`skips a test in ${path}`] : [];
}

const SHELL = /^((ba|da|z)?sh|source|\.|pwsh|powershell)$/;
const INTERPRETER = /^(node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php)$/;
const SHELL_SCRIPT = /\.((ba|z)?sh|ps1|bat|cmd)$|(^|\/)[^./]+$/;
/**
 * Matches the paths of scripts that run checks. Any other program that `verify` runs is taken to be
 * the code under test.
 */
const CHECKING_SCRIPT = /(^|\/)(scripts?|tools?|\.?ci)\/|(check|verify|lint|tests?)[^/]*$/i;
/** The words that may stand before a command's program. */
const PREFIX =
  /^(\w+=.*|[!{]|if|then|else|do|exec|time|env|cross-env|npx|uv|poetry|bundle|run|c8|nyc|-.*)$/;
const PACKAGE_RUNNER = /^(p?npm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?)$/;
const OTHER_PACKAGES =
  /^(turbo|nx|lerna|-[rwCF]|-ws|(--)?workspaces?\b.*|--(recursive|filter|prefix|cwd|dir)\b.*)$/;

/** The files that choose which tests a runner finds, and its section in a shared file. */
const RUNNER_CONFIGS: Record<string, RegExp> = {
  jest: /^jest\.config\./,
  vitest: /^vitest\.(config|workspace)\./,
  mocha: /^\.mocharc\b/,
  ava: /^ava\.config\./,
  playwright: /^playwright\.config\./,
  pytest: /^\.?pytest\.(ini|toml)$/,
  tox: /^tox\.ini$/,
  nox: /^noxfile\.py$/,
  rspec: /^\.rspec$/,
  phpunit: /^phpunit\.xml/,
};

function fieldOf(json: string | null, key: string): unknown {
  try {
    return (JSON.parse(json ?? '{}') as Record<string, unknown>)[key];
  } catch {
    // A package manager cannot read it either, so `verify` fails.
    return undefined;
  }
}

const packageScripts = (json: string | null) =>
  new Map(Object.entries(fieldOf(json, 'scripts') ?? {}).map(([key, line]) => [key, String(line)]));

/** The rules and the variables of a Makefile or a justfile. A rule starts with its prerequisites. */
function makeRules(text: string | null): Map<string, string> {
  const rules = new Map<string, string>();
  const entries = /^(\w[\w./ -]*?) *(?:[:?+]?=|::?)(.*(?:\n+[ \t].*)*)/gm;
  for (const [, names = '', body = ''] of withoutComments(text ?? '').matchAll(entries)) {
    for (const name of names.split(' ')) rules.set(name, (rules.get(name) ?? '') + body.trimEnd());
  }
  return rules;
}

/** A runner's settings in `package.json`, `pyproject.toml` or `setup.cfg`. */
function settingsOf(runner: string, name: string, text: string | null): string {
  if (name === 'package.json') return JSON.stringify(fieldOf(text, runner)) ?? '';
  const sections = text?.split(/^(?=\[)/m) ?? [];
  const own = sections.filter((section) => new RegExp(`^\\[tool[.:]${runner}\\b`).test(section));
  return own.map((section) => section.trim()).join('\n');
}

/** Follows `verify` through scripts, package scripts and Makefiles, and lists those that changed. */
async function changesToVerify(edits: Edits, verify: string): Promise<string[]> {
  const changed: string[] = [];
  const followed = new Set<string>();
  const isNew = (key: string) => !followed.has(key) && Boolean(followed.add(key));

  async function followCommands(text: string, start: string): Promise<void> {
    let folder = start;
    for (const command of withoutComments(text).split(/[;&|\n()`]+/)) {
      const all = command.split(/[\s"']+/).filter(Boolean);
      const words = all.slice(
        Math.max(
          0,
          all.findIndex((word) => !PREFIX.test(word)),
        ),
      );
      const [program = '', ...rest] = words.map((word) => word.replace(/^@/, ''));
      const [first = ''] = rest.filter((word) => !word.startsWith('-'));
      if (program === 'cd') folder = posix.join(folder, first);
      else if (program.includes('/')) await followScript(program, folder);
      else if (SHELL.test(program) || INTERPRETER.test(program)) await followScript(first, folder);
      if (PACKAGE_RUNNER.test(program)) {
        const others = words.some((word) => OTHER_PACKAGES.test(word)) ? edits.paths : [];
        const manifests = others.filter((path) => posix.basename(path) === 'package.json');
        const names = rest.flatMap((name) => [name, `pre${name}`, `post${name}`]);
        for (const file of unique([posix.join(folder, 'package.json'), ...manifests])) {
          await followNamed(file, packageScripts, rest.includes('t') ? ['test'] : names);
        }
      } else if (program === 'make' || program === 'just') {
        const within = posix.join(folder, rest.find((_, at) => rest[at - 1] === '-C') ?? '');
        const files = program === 'make' ? ['Makefile', 'makefile'] : ['justfile', 'Justfile'];
        for (const name of files) await followNamed(posix.join(within, name), makeRules, rest);
      }
      for (const word of words) await compareSettings(posix.basename(word));
    }
  }

  async function followScript(written: string, folder: string): Promise<void> {
    const path = posix.join(folder, written);
    const before = isNew(path) && !path.startsWith('..') ? await edits.before(path) : null;
    if (before === null) return;
    const after = edits.after(path);
    const isShell = SHELL_SCRIPT.test(path);
    // A test file is left to `lostTests`, so that editing one is allowed.
    const isCheck = isShell || (CHECKING_SCRIPT.test(path) && !isTestFile(path));
    if (after !== before && (isCheck || !withoutComments(after ?? '').trim())) changed.push(path);
    if (isShell) await followCommands(before, folder);
  }

  async function followNamed(file: string, read: typeof makeRules, names: string[]): Promise<void> {
    const text = await edits.before(file);
    const [before, after] = [read(text), read(edits.after(file))];
    const known = unique([...before.keys(), ...after.keys()]);
    const matches = (name: string) => (key: string) =>
      name.includes('*') ? key.startsWith(name.replace(/\*.*/, '')) : key === name;
    const run = names.flatMap((name) => known.filter(matches(name)));
    // Without a target, `make` runs the first rule, or what it depends on.
    if (read === makeRules && run.length === 0)
      run.push(/^\w[\w-]*(?=:(?!=))/m.exec(text ?? '')?.[0] ?? '');
    for (const name of run) {
      const body = before.get(name) ?? '';
      if (text === null || !isNew(`${file} ${name}`)) continue;
      if (body !== (after.get(name) ?? '')) changed.push(file);
      await followCommands(body, posix.dirname(file));
      if (read !== makeRules) continue;
      run.push(...(body.match(/[\w./-]+/g) ?? []).filter((word) => before.has(word)));
    }
  }

  async function compareSettings(runner: string): Promise<void> {
    if (!Object.hasOwn(RUNNER_CONFIGS, runner) || !isNew(`runner ${runner}`)) return;
    for (const path of edits.paths) {
      const name = posix.basename(path);
      if (RUNNER_CONFIGS[runner]?.test(name)) changed.push(path);
      if (!/^(package\.json|pyproject\.toml|setup\.cfg)$/.test(name)) continue;
      const [before, after] = [await edits.before(path), edits.after(path)];
      if (settingsOf(runner, name, before) !== settingsOf(runner, name, after)) changed.push(path);
    }
  }

  await followCommands(verify, '.');
  return changed;
}
