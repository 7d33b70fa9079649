import * as vscode from 'vscode';

export const showReport = (file: string, viewColumn = vscode.ViewColumn.Active) =>
  vscode.commands.executeCommand(
    'vscode.openWith',
    vscode.Uri.file(file),
    'vscode.markdown.preview.editor',
    { viewColumn, preview: false },
  );
