import { CodeActionKind, type CodeAction, type CodeActionParams } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { Diagnostic } from '../../engine/base/diagnostic';
import { toWorkspaceEdit } from '../convert';
import type { OpenFile } from '../open-files';
import { ANNOTATE_PLAN } from '../protocol';
import { toDiagnostic } from './diagnostics';

/** Caps the fixes worked out at once, for when a whole plan is selected. */
const MOST_DIAGNOSTICS = 20;

export function codeActions(
  { document, diagnostics }: OpenFile,
  { range, context }: CodeActionParams,
  canPreview: boolean,
): CodeAction[] {
  if (context.only && !context.only.includes(CodeActionKind.QuickFix)) return [];
  const [start, end] = [document.offsetAt(range.start), document.offsetAt(range.end)];
  return diagnostics
    .filter(({ span }) => span.start <= end && start <= span.end)
    .slice(0, MOST_DIAGNOSTICS)
    .flatMap((found) => actionsFor(found, document, canPreview));
}

function actionsFor(found: Diagnostic, document: TextDocument, canPreview: boolean): CodeAction[] {
  const shared = { kind: CodeActionKind.QuickFix, diagnostics: [toDiagnostic(document, found)] };
  const edits = found
    .fixes()
    .map(({ title, edits }) => ({ ...shared, title, edit: toWorkspaceEdit(document, edits) }));
  if (!canPreview || found.code !== 'sequential-plan' || edits.length === 0) {
    return edits.map((action) => ({ ...action, isPreferred: edits.length === 1 }));
  }
  const title = 'Preview inferred depends_on';
  const command = { title, command: ANNOTATE_PLAN, arguments: [document.uri] };
  return [{ ...shared, title, command, isPreferred: true }, ...edits];
}
