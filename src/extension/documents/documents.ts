import { readFile, stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import { LOG_LIMIT_BYTES, readLogTail } from './log-tail';
import { SCHEME, type FileReader } from './readonly-files';

/** Where a read-only document gets its content. Null is an empty one. */
type Source = { log: string } | { file: string } | null;

/** The path only names the document and picks its language. */
export const documentUri = (path: string, source: Source) =>
  vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: JSON.stringify(source) });

const sourceOf = (uri: vscode.Uri) => JSON.parse(uri.query) as Source;

export function logFileOf(uri: vscode.Uri): string | undefined {
  const source = uri.scheme === SCHEME ? sourceOf(uri) : null;
  return source && 'log' in source ? source.log : undefined;
}

export const documents: FileReader = {
  async stat(uri) {
    // VS Code also asks about the folders above a document, and files beside it.
    if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
    const log = logFileOf(uri);
    const { mtimeMs, size } = log ? await stat(log) : { mtimeMs: 0, size: 0 };
    const type = vscode.FileType.File;
    return { type, ctime: 0, mtime: mtimeMs, size: Math.min(size, LOG_LIMIT_BYTES) };
  },

  async readFile(uri) {
    const source = sourceOf(uri);
    if (!source) return new Uint8Array();
    if ('log' in source) return Buffer.from(await readLogTail(source.log));
    return readFile(source.file);
  },
};
