import { CodeActionKind, type CodeAction, type CodeActionParams } from 'vscode-languageserver';
import { toWorkspaceEdit } from '../convert';
import type { OpenFile } from '../open-files';
import { toDiagnostic } from './diagnostics';

/** Selecting a whole plan should not work out every fix in it. */
const MOST_DIAGNOSTICS = 20;

export function codeActions(file: OpenFile, { range, context }: CodeActionParams): CodeAction[] {
  if (context.only && !context.only.includes(CodeActionKind.QuickFix)) return [];
  const { document } = file;
  const [start, end] = [document.offsetAt(range.start), document.offsetAt(range.end)];
  return file.diagnostics
    .filter(({ span }) => span.start <= end && start <= span.end)
    .slice(0, MOST_DIAGNOSTICS)
    .flatMap((found) =>
      found.fixes().map(({ title, edits }, _, all) => ({
        title,
        kind: CodeActionKind.QuickFix,
        diagnostics: [toDiagnostic(document, found)],
        isPreferred: all.length === 1,
        edit: toWorkspaceEdit(document, edits),
      })),
    );
}
