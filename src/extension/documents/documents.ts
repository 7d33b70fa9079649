import { readFile, stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import { fileAt } from '../../engine/run/view/changes';
import { LOG_LIMIT_BYTES, readLogTail } from './log-tail';
import { SCHEME, type FileReader } from './readonly-files';

/** Where a read-only document gets its content. With none of the first three, it is empty. */
interface Source {
  log?: string;
  file?: string;
  version?: { checkout: string; commit: string; path: string };
  /** Tells apart the contents that one file has had, since editors keep what they have read. */
  savedAt?: number;
  /** The diff that this is the changed side of, and so takes comments. With no task, the run's. */
  review?: { run: string; task: string | null; path: string };
  /** The conflict that this is about, with the file if it is a version of one. */
  conflict?: { run: string; task: string; file?: string };
}

/** The path only names the document and picks its language. */
export const documentUri = (path: string, source: Source) =>
  vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: JSON.stringify(source) });

export const sourceOf = ({ scheme, query }: vscode.Uri) =>
  (scheme === SCHEME && query ? JSON.parse(query) : {}) as Source;

export const documents: FileReader = {
  async stat(uri) {
    // VS Code also asks about the folders above a document.
    if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
    const { log } = sourceOf(uri);
    const { mtimeMs, size } = log ? await stat(log) : { mtimeMs: 0, size: 0 };
    const type = vscode.FileType.File;
    return { type, ctime: 0, mtime: mtimeMs, size: Math.min(size, LOG_LIMIT_BYTES) };
  },

  async readFile(uri) {
    if (!vscode.workspace.isTrusted) throw vscode.FileSystemError.NoPermissions(uri);
    const { log, file, version } = sourceOf(uri);
    if (log) return Buffer.from(await readLogTail(log));
    if (version) return fileAt(version.checkout, version.commit, version.path);
    return file ? readFile(file) : new Uint8Array();
  },
};
