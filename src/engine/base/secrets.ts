/** Replaces a secret in everything that Planloom writes. */
export const HIDDEN = '[hidden]';

const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)/i;
/** A shorter value is too likely to be an ordinary word or number. */
export const SHORTEST_SECRET = 8;

/** The values of the variables that are named like secrets. */
export const secretsIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_') && value.length >= SHORTEST_SECRET
      ? value
      : [],
  );

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * Matches short values such as `claude` or `shop_dev`, which often occur in paths and names by
 * chance.
 */
const SHORT_NAME = /^([a-z]{1,12}([_-]?\d{1,2}|[_-][a-z]{1,12})?|\d+)$/i;

/**
 * A pattern for `name` when it is not part of a longer name or a path. It may be a URL's host, or
 * follow JSON's `\n`.
 */
const alone = (name: string) =>
  String.raw`(?<![\w./\\-])${name}(?![\w/]|[.-]\w)|(?<=\\[nt]|://)${name}\b`;

/**
 * Returns a function that masks these values, except inside the paths and names in `own`. A short
 * value is masked only as a whole word, so the secret `claude` does not mask `.claude/run-state`.
 */
export function hider(values: Iterable<string>, own: string[] = []): (text: string) => string {
  const kept = new Set(own.filter(Boolean));
  // The longest values are matched first, since one may contain another.
  const patterns = [...new Set([...values, ...kept])]
    .sort((a, b) => b.length - a.length)
    .map((text) => (SHORT_NAME.test(text) ? alone(text) : escaped(text)));
  if (patterns.length === kept.size) return (text) => text;
  const either = new RegExp(patterns.join('|'), 'g');
  return (text) => text.replace(either, (found) => (kept.has(found) ? found : HIDDEN));
}
