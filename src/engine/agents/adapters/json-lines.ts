import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { entryOf } from '../../base/collections';
import { parseJson } from '../../base/json';

/** Returns undefined if the line is not a JSON object. */
export function parseJsonLine<T extends object>(line: string): T | undefined {
  return line.trimStart().startsWith('{') ? (parseJson(line) as T | undefined) : undefined;
}

/**
 * Returns a function that reads the lines appended to an agent's files since its last call. After
 * `find` has returned a file, it is called again only if `more` is set.
 */
export function followJsonLines<T extends object>(
  find: () => string[],
  read: (entry: T) => void,
  { more = false } = {},
): () => void {
  const readers = new Map<string, () => string[]>();
  return () => {
    for (const file of more || readers.size === 0 ? find() : [])
      entryOf(readers, file, () => newLinesOf(file));
    for (const line of [...readers.values()].flatMap((newLines) => newLines())) {
      const entry = parseJsonLine<T>(line);
      if (entry) read(entry);
    }
  };
}

function newLinesOf(file: string): () => string[] {
  const decoder = new StringDecoder();
  const buffer = Buffer.alloc(65_536);
  let position = 0;
  let text = '';
  return () => {
    const fd = openSync(file, 'r');
    try {
      for (let size; (size = readSync(fd, buffer, { position })) > 0; position += size)
        text += decoder.write(buffer.subarray(0, size));
    } finally {
      closeSync(fd);
    }
    const lines = text.split('\n');
    text = lines.pop() ?? '';
    return lines;
  };
}

/** The paths in a folder, which may not exist yet. */
export function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}
