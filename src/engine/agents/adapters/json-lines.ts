/** Undefined for a line that is no JSON object. */
export function parseJsonLine<T extends object>(line: string): T | undefined {
  if (!line.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(line) as T;
  } catch {
    return undefined;
  }
}
