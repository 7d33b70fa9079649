/** Stands in for a secret in all that Planloom writes. */
export const HIDDEN = '[hidden]';

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)/i;
/** A shorter value is too likely to be an ordinary word or number. */
const SHORTEST_SECRET = 8;

/** The values of the variables that are named like secrets. */
export const secretsIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_') && value.length >= SHORTEST_SECRET
      ? value
      : [],
  );
