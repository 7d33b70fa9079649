import type { ExtensionContext, LogOutputChannel, TextDocument } from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import { CONFIG_FILE } from '../engine/plan/config/config';
import { OTHER_PLAN_FILES } from '../engine/plan/detect';
import { CHOSE_PLAN, type InitializationOptions } from '../server/protocol';
import { EDITABLE_SCHEMES } from './activation/plans';
import { inBackground } from './background';
import { middleware } from './language-middleware';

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
