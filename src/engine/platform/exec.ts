// Finding and starting programs.
import { basename, delimiter, isAbsolute, join, parse, resolve } from 'node:path';
import { execa, execaSync } from 'execa';
import which from 'which';

/** The folder of Planloom's own built programs. */
export const bundles = __filename.endsWith('.ts') ? resolve(__dirname, '../../../dist') : __dirname;

/** What Windows can start as a program. Its own `PATHEXT` also lists scripts, such as `.js`. */
const PROGRAM_EXTENSIONS = '.exe;.com;.cmd;.bat';

/**
 * Returns the full path of the program with this name on PATH, or null. A path is returned as it
 * is. Relative entries of PATH are skipped, and so is the working directory that Windows would
 * search, since a file in a repository could otherwise run in place of the program.
 */
export function findProgram(program: string, env = process.env): string | null {
  if (basename(program) !== program) return program;
  // Windows spells the variable `Path`, and a copy of its environment is case-sensitive.
  const path = env.PATH ?? env.Path ?? '/usr/bin:/bin';
  const folders = path.split(delimiter).map((entry) => entry.replace(/^"(.*)"$/, '$1'));
  for (const folder of folders.filter(isAbsolute)) {
    const found = which.sync(join(folder, program), { nothrow: true, pathExt: PROGRAM_EXTENSIONS });
    if (found) return found;
  }
  return null;
}

/** Takes a name to look for on PATH, or a path. */
export function isInstalled(program: string): boolean {
  const path = findProgram(program);
  return path !== null && (path !== program || which.sync(path, { nothrow: true }) !== null);
}

/** Returns the command with its program's full path, if the program is installed. */
export const withFullPath = ([program = '', ...args]: string[]) => [
  findProgram(program) ?? program,
  ...args,
];

/** Stops `cmd` from searching the working directory, as it would for the `node` in npm's shims. */
export const SEARCH_ONLY_PATH =
  process.platform === 'win32' ? { NoDefaultCurrentDirectoryInExePath: '1' } : {};

// The default `cwd` is the root, since the engine's own may be a worktree that has since been
// removed.
const defaults = { cwd: parse(process.execPath).root, maxBuffer: Infinity };

const findingProgram = <Run extends (program: string, ...rest: never[]) => unknown>(run: Run) =>
  ((program, ...rest) => run(findProgram(program) ?? program, ...rest)) as Run;

/** Runs a short process. Paths in its arguments must be absolute, unless `cwd` is given. */
export const exec = findingProgram(execa(defaults));
export const execSync = findingProgram(execaSync({ ...defaults, stdin: 'ignore' }));

/**
 * Variables left by whatever started the engine. The git ones would point a child at the user's
 * checkout.
 */
const NOT_INHERITED =
  /^(ELECTRON_RUN_AS_NODE|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY))$/i;

/** This process's environment, as the programs that it starts should have it. */
export const inheritedEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));
