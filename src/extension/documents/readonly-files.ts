import * as vscode from 'vscode';

export const SCHEME = 'planloom';

export type FileReader = Pick<vscode.FileSystemProvider, 'stat' | 'readFile'>;

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/**
 * A file system rather than a content provider: it can hold binary files, and VS Code waits for
 * it when it restores editors after a reload.
 */
export const readonlyFiles = (
  reader: () => FileReader,
  onDidChangeFile: vscode.Event<vscode.FileChangeEvent[]>,
): vscode.FileSystemProvider => ({
  onDidChangeFile,
  stat: (uri) => reader().stat(uri),
  readFile: (uri) => reader().readFile(uri),
  watch: () => vscode.Disposable.from(),
  readDirectory: () => [],
  createDirectory: refuse,
  writeFile: refuse,
  delete: refuse,
  rename: refuse,
});
