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

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Such as `claude` or `shop_dev`, which paths and names often hold by chance. */
const SHORT_NAME = /^([a-z]{1,12}([_-]?\d{1,2}|[_-][a-z]{1,12})?|\d+)$/i;

/** Not as part of a longer name or of a path. It may be a URL's host, or follow JSON's `\n`. */
const alone = (name: string) =>
  String.raw`(?<![\w./\\-])${name}(?![\w/]|[.-]\w)|(?<=\\[nt]|://)${name}\b`;

/**
 * Makes a function that hides these values, but never inside one of the `own` paths and names. A
 * short name is hidden only where it stands alone: `claude` stays in `.claude/run-state`.
 */
export function hider(values: Iterable<string>, own: string[] = []): (text: string) => string {
  const kept = new Set(own.filter(Boolean));
  // Longest first, since one may hold another.
  const patterns = [...new Set([...values, ...kept])]
    .sort((a, b) => b.length - a.length)
    .map((text) => (SHORT_NAME.test(text) ? alone(text) : escaped(text)));
  if (patterns.length === kept.size) return (text) => text;
  const either = new RegExp(patterns.join('|'), 'g');
  return (text) => text.replace(either, (found) => (kept.has(found) ? found : HIDDEN));
}
