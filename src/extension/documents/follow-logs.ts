import { statSync } from 'node:fs';
import * as vscode from 'vscode';
import { sourceOf } from './documents';

const POLL_MS = 500;

export function scrollToEnd(editor: vscode.TextEditor) {
  const end = editor.document.lineAt(editor.document.lineCount - 1).range.start;
  editor.revealRange(new vscode.Range(end, end));
}

/** Reloads visible logs as they grow. One that is scrolled away from its end holds still. */
export function followLogs(changed: vscode.EventEmitter<vscode.FileChangeEvent[]>) {
  const sizes = new WeakMap<vscode.TextDocument, number | undefined>();

  const timer = setInterval(() => {
    for (const { document, visibleRanges } of vscode.window.visibleTextEditors) {
      const file = sourceOf(document.uri).log;
      const atEnd = (visibleRanges.at(-1)?.end.line ?? 0) >= document.lineCount - 2;
      if (!file || !atEnd) continue;
      const size = statSync(file, { throwIfNoEntry: false })?.size;
      if (size === undefined || size === sizes.get(document)) continue;
      sizes.set(document, size);
      changed.fire([{ type: vscode.FileChangeType.Changed, uri: document.uri }]);
    }
  }, POLL_MS);

  return vscode.Disposable.from(
    { dispose: () => clearInterval(timer) },
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!sourceOf(document.uri).log) return;
      vscode.window.visibleTextEditors
        .filter((each) => each.document === document)
        .forEach(scrollToEnd);
    }),
  );
}
