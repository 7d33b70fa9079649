// Where VS Code needs more than the protocol gives.
import * as vscode from 'vscode';
import type { Middleware } from 'vscode-languageclient/node';
import { messageOf } from '../engine/base/refusal';
import { plain } from './text';

export const middleware: Middleware = {
  /** VS Code hands a refused rename to Markdown's own, which would replace the whole heading. */
  async provideRenameEdits(document, position, newName, token, next) {
    try {
      return await next(document, position, newName, token);
    } catch (error) {
      void vscode.window.showWarningMessage(
        plain(`Nothing was renamed. ${messageOf(error)}`),
        'OK',
      );
      return new vscode.WorkspaceEdit();
    }
  },

  /** Selected text, such as a snippet's placeholder, is there to be replaced. It must not filter the list. */
  async provideCompletionItem(document, position, context, token, next) {
    const { selection, document: active } = vscode.window.activeTextEditor ?? {};
    if (
      active !== document ||
      !selection?.isSingleLine ||
      selection.isEmpty ||
      !selection.contains(position)
    ) {
      return next(document, position, context, token);
    }
    const found = await next(document, selection.start, context, token);
    for (const item of Array.isArray(found) ? found : (found?.items ?? [])) {
      if (!(item.range instanceof vscode.Range)) continue;
      item.range = item.range.union(selection);
      item.filterText = document.getText(item.range);
    }
    return found;
  },
};
