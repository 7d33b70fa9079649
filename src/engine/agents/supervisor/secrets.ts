const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)/i;
/** A shorter value is too likely to be an ordinary word or number. */
const SHORTEST_SECRET = 8;

export const secretsIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_') && value.length >= SHORTEST_SECRET
      ? value
      : [],
  );
