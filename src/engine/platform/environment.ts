import which from 'which';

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
