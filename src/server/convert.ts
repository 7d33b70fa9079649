import type {
  Location,
  Range,
  TextEdit as ProtocolEdit,
  WorkspaceEdit,
} from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { Span, TextEdit } from '../engine/api/basics';

export const toRange = (document: TextDocument, { start, end }: Span): Range => ({
  start: document.positionAt(start),
  end: document.positionAt(end),
});

export const toLocation = (document: TextDocument, span: Span): Location => ({
  uri: document.uri,
  range: toRange(document, span),
});

const toEdit = (document: TextDocument, { span, text }: TextEdit): ProtocolEdit => ({
  range: toRange(document, span),
  newText: text,
});

export const toWorkspaceEdit = (document: TextDocument, edits: TextEdit[]): WorkspaceEdit => ({
  changes: { [document.uri]: edits.map((edit) => toEdit(document, edit)) },
});

/** Escapes plan text for a hover, so that it cannot become a link, image, HTML or icon. */
export const escapeMarkdown = (text: string) =>
  text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>&#|~$!@]|:(?=\/\/)|(?<=www)\./g, '\\$&');
