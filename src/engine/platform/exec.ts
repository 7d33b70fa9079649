import { parse } from 'node:path';
import { execa, execaSync } from 'execa';
import which from 'which';

// The default `cwd` is the root, since the engine's own may be a worktree that has since been
// removed.
const defaults = { cwd: parse(process.execPath).root, maxBuffer: Infinity };

/** Runs a short process. Paths in its arguments must be absolute, unless `cwd` is given. */
export const exec = execa(defaults);
export const execSync = execaSync({ ...defaults, stdin: 'ignore' });

/**
 * Variables left by whatever started the engine. The git ones would point a child at the user's
 * checkout.
 */
const NOT_INHERITED =
  /^(ELECTRON_RUN_AS_NODE|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY))$/i;

/** This process's environment, as the programs that it starts should have it. */
export const inheritedEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));

/** Takes a name to look for on PATH, or a path. */
export const isInstalled = (program: string) => which.sync(program, { nothrow: true }) !== null;
