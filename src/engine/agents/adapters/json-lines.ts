import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';

/** Undefined for a line that is no JSON object. */
export function parseJsonLine<T extends object>(line: string): T | undefined {
  if (!line.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(line) as T;
  } catch {
    return undefined;
  }
}

/** Follows a file that an agent appends to. Each call reads the lines that are new. */
export function followJsonLines<T extends object>(
  find: () => string | undefined,
  read: (entry: T) => void,
): () => void {
  const decoder = new StringDecoder();
  const buffer = Buffer.alloc(65_536);
  let file: string | undefined;
  let position = 0;
  let partial = '';
  return () => {
    file ??= find();
    if (!file) return;
    const fd = openSync(file, 'r');
    try {
      for (let size; (size = readSync(fd, buffer, { position })) > 0;) {
        position += size;
        const lines = (partial + decoder.write(buffer.subarray(0, size))).split('\n');
        partial = lines.pop() ?? '';
        for (const entry of lines.map((line) => parseJsonLine<T>(line))) if (entry) read(entry);
      }
    } finally {
      closeSync(fd);
    }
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
