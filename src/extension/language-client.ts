import type { ExtensionContext, LogOutputChannel } from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import { CONFIG_FILE } from '../engine/plan/config/config';
import type { InitializationOptions } from '../server/protocol';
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
        { scheme: 'file', pattern: `**/${CONFIG_FILE}` },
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
