import * as vscode from 'vscode';
import type { ExtensionContext, LogOutputChannel, TextDocument } from 'vscode';
import { LanguageClient, TransportKind, type Middleware } from 'vscode-languageclient/node';
import { CONFIG_FILE, messageOf } from '../engine/api/basics';
import { OTHER_PLAN_FILES } from '../engine/api/plans';
import { CHOSE_PLAN, type InitializationOptions } from '../server/protocol';
import { EDITABLE_SCHEMES } from './activation/plans';
import { inBackground } from './background';
import { plain } from './text';

// This middleware works around VS Code behaviour that the protocol cannot control.

const middleware: Middleware = {
  /**
   * If the server refuses a rename, VS Code falls back to the Markdown extension, which would
   * rename the whole heading. Returning an empty edit prevents that.
   */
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

  /**
   * A completion replaces the selected text, such as a snippet's placeholder, so that text must not
   * filter the list.
   */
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

export function startLanguageClient(
  context: ExtensionContext,
  outputChannel: LogOutputChannel,
): LanguageClient {
  const client = new LanguageClient(
    'planloom',
    'Planloom',
    { module: context.asAbsolutePath('dist/server.js'), transport: TransportKind.ipc },
    {
      documentSelector: [
        ...EDITABLE_SCHEMES.map((scheme) => ({ scheme, language: 'markdown' })),
        ...[CONFIG_FILE, ...OTHER_PLAN_FILES].map((name) => ({
          scheme: 'file',
          pattern: `**/${name}`,
        })),
      ],
      outputChannel,
      middleware,
      initializationOptions: { extension: true } satisfies InitializationOptions,
    },
  );
  // The client tells the user itself when the server cannot start.
  inBackground('Starting the language server', client.start());
  return client;
}

/** Turns the server's features on in a document that does not look like a plan. */
export function treatAsPlan(client: LanguageClient, { uri }: TextDocument): void {
  const told = client
    .start()
    .then(() => client.sendNotification(CHOSE_PLAN, { uri: uri.toString() }));
  inBackground('Telling the language server of a plan', told);
}
