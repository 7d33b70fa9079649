import which from 'which';

/** Left by whatever started the engine. The git ones would point a child at the user's checkout. */
const NOT_INHERITED =
  /^(ELECTRON_RUN_AS_NODE|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY))$/i;

/** This process's environment, as the programs that it starts should have it. */
export const inheritedEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));

/** Takes a name to look for on PATH, or a path. */
export const isInstalled = (program: string) => which.sync(program, { nothrow: true }) !== null;

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)/i;
/** A shorter value is too likely to be an ordinary word or number. */
const SHORTEST_SECRET = 8;

export const secretsIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_') && value.length >= SHORTEST_SECRET
      ? value
      : [],
  );
