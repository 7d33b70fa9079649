import { statSync } from 'node:fs';
import * as vscode from 'vscode';
import { sourceOf } from './documents';

const POLL_MS = 500;

export function scrollToEnd(editor: vscode.TextEditor) {
  const end = editor.document.lineAt(editor.document.lineCount - 1).range.start;
  editor.revealRange(new vscode.Range(end, end));
}

const topOf = ({ visibleRanges }: vscode.TextEditor) => visibleRanges[0]?.start.line ?? 0;

const showsEnd = ({ document, visibleRanges }: vscode.TextEditor) =>
  (visibleRanges.at(-1)?.end.line ?? 0) >= document.lineCount - 2;

const logEditors = () =>
  vscode.window.visibleTextEditors.filter(({ document }) => sourceOf(document.uri).log);

/** Reloads visible logs as they grow. Scrolling up holds a log still, and reaching its end follows it again. */
export function followLogs(changed: vscode.EventEmitter<vscode.FileChangeEvent[]>) {
  const sizes = new WeakMap<vscode.TextDocument, number | undefined>();
  const readers = new WeakMap<vscode.TextEditor, { top: number; follows: boolean }>();

  function track(editor: vscode.TextEditor) {
    const top = topOf(editor);
    const before = readers.get(editor) ?? { top: -1, follows: false };
    // The end stays in view for the first few lines of a scroll up, so the direction decides.
    const follows =
      top < before.top ? false : before.follows || (top > before.top && showsEnd(editor));
    readers.set(editor, { top, follows });
  }

  const timer = setInterval(() => {
    for (const editor of logEditors().filter(showsEnd)) {
      const { document } = editor;
      if (!readers.has(editor)) track(editor);
      const size = statSync(sourceOf(document.uri).log ?? '', { throwIfNoEntry: false })?.size;
      if (size === undefined || size === sizes.get(document)) continue;
      sizes.set(document, size);
      changed.fire([{ type: vscode.FileChangeType.Changed, uri: document.uri }]);
    }
  }, POLL_MS);

  return vscode.Disposable.from(
    { dispose: () => clearInterval(timer) },
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
      if (sourceOf(textEditor.document.uri).log) track(textEditor);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      for (const editor of logEditors().filter((each) => each.document === document)) {
        if (readers.get(editor)?.follows) scrollToEnd(editor);
      }
    }),
  );
}
