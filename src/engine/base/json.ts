/** Bounds the work that one answer can cause. */
const MOST_OBJECTS = 1000;

export type Fields = Partial<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value !== null ? value : {};

/** The JSON objects in an agent's words, in order. Agents talk around them, and fence them. */
export function jsonObjectsIn(text: string): Fields[] {
  const starts = Array.from(text.matchAll(/\{\s*"/g), ({ index }) => index);
  return starts
    .slice(-MOST_OBJECTS)
    .map((start) => fieldsOf(parsed(upToClosingBrace(text.slice(start)))));
}

function upToClosingBrace(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g)) {
    if (token === '{') depth++;
    else if (token === '}' && --depth === 0) return text.slice(0, index + 1);
  }
  return '';
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
