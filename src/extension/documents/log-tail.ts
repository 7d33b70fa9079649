import { open } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';

export const LOG_LIMIT_BYTES = 256 * 1024;

/** The end of a log, as text. Only that much is ever read, however long the log grows. */
export async function readLogTail(file: string): Promise<string> {
  const handle = await open(file);
  try {
    const { size } = await handle.stat();
    const position = Math.max(0, size - LOG_LIMIT_BYTES);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(size - position), { position });
    const text = stripVTControlCharacters(buffer.toString('utf8', 0, bytesRead))
      // A NUL would make VS Code take the log for a binary file.
      .replaceAll('\0', '');
    if (!position) return text;
    const notice = `[Only the end of this log is shown. The whole of it is in ${file}]`;
    return `${notice}\n${text.replace(/^[^\n]*\n(?=.)/s, '')}`;
  } finally {
    await handle.close();
  }
}
