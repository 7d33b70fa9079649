/** Bounds the work that one answer can cause. */
const MOST_OBJECTS = 1000;

export type Fields = Partial<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value !== null ? value : {};

export const valueAt = (data: unknown, path: readonly string[]) =>
  path.reduce((parent, key) => fieldsOf(parent)[key], data);

/**
 * Returns the last JSON object in an agent's output that has `key`, ignoring prose and code fences.
 * Objects nested in it do not count. If the last one is malformed, the result is undefined, not an
 * earlier one.
 */
export function lastObjectWith(text: string, key: string): Fields | undefined {
  const starts = Array.from(text.matchAll(/\{\s*"/g), ({ index }) => index);
  let last: Fields | undefined;
  let end = 0;
  for (const start of starts.slice(-MOST_OBJECTS)) {
    if (start < end) continue;
    const json = upToClosingBrace(text.slice(start));
    const fields = fieldsOf(parseJson(json));
    if (key in fields) [last, end] = [fields, start + json.length];
  }
  return new RegExp(`[{,]\\s*"${key}"\\s*:`).test(text.slice(end)) ? undefined : last;
}

function upToClosingBrace(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g)) {
    if (token === '{') depth++;
    else if (token === '}' && --depth === 0) return text.slice(0, index + 1);
  }
  return '';
}

/** Returns undefined for text that is not JSON. */
export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
