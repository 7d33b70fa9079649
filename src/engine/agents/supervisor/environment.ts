import type { Order } from '../launch';

/** Left by whatever started the engine. The git ones would point an agent at the user's checkout. */
const NOT_INHERITED =
  /^(ELECTRON_RUN_AS_NODE|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY))$/i;

export function jobEnvironment({ job, engineEnv }: Order): NodeJS.ProcessEnv {
  const inherited = Object.entries(engineEnv).filter(([name]) => !NOT_INHERITED.test(name));
  return { ...Object.fromEntries(inherited), PWD: job.cwd, ...job.env };
}

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)/i;
/** A shorter value is too likely to be an ordinary word or number. */
const SHORTEST_SECRET = 8;

export const secretsIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_') && value.length >= SHORTEST_SECRET
      ? value
      : [],
  );
