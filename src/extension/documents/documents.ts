import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import {
  BASE_CONFLICT,
  type ConflictView,
  type RunView,
  type TaskView,
} from '../../engine/api/runs';
import { PREVIEW } from '../text';
import { LOG_LIMIT_BYTES, readLogTail } from './log-tail';
import { SCHEME, type FileReader } from './readonly-files';

/** One side of a file in the diff of a task or, with no task, of the whole run. */
export interface DiffSide {
  run: string;
  task: string | null;
  path: string;
  side: 'before' | 'after';
  /** A hash of the diff's list of files, as it was when the diff was opened. */
  files: string;
}

/** The source of a read-only document's content. Without one of its first four fields, it is empty. */
interface Source {
  /** A key of `texts`. */
  text?: string;
  log?: string;
  file?: string;
  diff?: DiffSide;
  /**
   * The file's modification time. It gives each version its own URI, since VS Code caches by URI.
   */
  savedAt?: number;
  /** The conflict that this is about, with the file if it is a version of one. */
  conflict?: { run: string; task: string; file?: string };
}

/** Builds a read-only document's URI. The path only sets the document's title and language. */
export const documentUri = (path: string, source: Source) =>
  vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: JSON.stringify(source) });

export const sourceOf = ({ scheme, query }: vscode.Uri) =>
  (scheme === SCHEME && query ? JSON.parse(query) : {}) as Source;

/** The diff whose changed side this document is. Only such a document takes comments. */
export function reviewOf(uri: vscode.Uri) {
  const { diff } = sourceOf(uri);
  return diff?.side === 'after' ? diff : undefined;
}

/** The texts that are in no file. They last until the window is reloaded. */
const texts = new Map<string, string>();

/**
 * Shows a text in a read-only tab, and returns a function that closes the tab. An untitled document
 * would ask to be saved when it is closed.
 */
export async function showText(name: string, content: string) {
  const text = randomUUID();
  texts.set(text, content);
  await vscode.window.showTextDocument(documentUri(name, { text }), { preview: false });
  const showsIt = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputText && sourceOf(input.uri).text === text;
  const { tabGroups } = vscode.window;
  return () => tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs).filter(showsIt));
}

/** Reads Planloom's documents. It passes those of a diff on to `diffs`. */
export const documentsOf = (diffs: FileReader): FileReader => ({
  async stat(uri) {
    // VS Code also asks about the folders above a document.
    if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
    const { log, diff } = sourceOf(uri);
    if (diff) return diffs.stat(uri);
    const { mtimeMs, size } = log ? await stat(log) : { mtimeMs: 0, size: 0 };
    const type = vscode.FileType.File;
    return { type, ctime: 0, mtime: mtimeMs, size: Math.min(size, LOG_LIMIT_BYTES) };
  },

  async readFile(uri) {
    const { text, log, file, diff } = sourceOf(uri);
    if (text) return Buffer.from(texts.get(text) ?? 'This text was not kept across the reload.');
    if (!vscode.workspace.isTrusted) throw vscode.FileSystemError.NoPermissions(uri);
    if (log) return Buffer.from(await readLogTail(log));
    if (diff) return diffs.readFile(uri);
    return file ? readFile(file) : new Uint8Array();
  },
});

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

/**
 * Reloads visible logs as they grow. Scrolling up stops following a log, and scrolling to its end
 * follows it again.
 */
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

/** Opens a tab without showing it. */
export const BEHIND = { background: true, preserveFocus: true };

export const baseReportUri = ({ run, report }: ConflictView) =>
  documentUri('Conflict with the base.md', {
    file: report,
    savedAt: statSync(report, { throwIfNoEntry: false })?.mtimeMs,
    conflict: { run, task: BASE_CONFLICT },
  });

const preview = (uri: vscode.Uri, options = {}) =>
  vscode.commands.executeCommand('vscode.openWith', uri, PREVIEW, {
    preview: false,
    ...options,
  });

export const showRunReport = ({ report }: RunView) => report && preview(vscode.Uri.file(report));

/** Opens the report under a descriptive name, since its file is named only by the task's id. */
export function showConflictReport(
  { run }: RunView,
  { id, conflictReport: file }: TaskView,
  options = {},
) {
  if (!file) return;
  const name = `Conflict in Task ${id}.md`;
  const uri = documentUri(name, {
    file,
    savedAt: statSync(file).mtimeMs,
    conflict: { run, task: id },
  });
  return preview(uri, { viewColumn: vscode.ViewColumn.One, ...options });
}
