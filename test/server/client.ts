import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createProtocolConnection } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { scratchRepo } from '../support/repo';
import { until } from '../support/until';

const SERVER = join(__dirname, '..', '..', 'dist', 'server.js');

const CAPABILITIES = {
  textDocument: { completion: { completionItem: { snippetSupport: true } } },
  workspace: {
    didChangeWatchedFiles: { dynamicRegistration: true, relativePatternSupport: true },
    codeLens: { refreshSupport: true },
    inlayHint: { refreshSupport: true },
  },
};

export const uriOf = (path) => URI.file(path).toString();

/** A real server process, and an editor's end of the protocol. */
export async function startClient({ argv = [SERVER, '--stdio'], ...initialize } = {}) {
  const child = spawn(process.execPath, argv, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const connection = createProtocolConnection(child.stdout, child.stdin);
  const received = [];
  connection.onNotification((method, params) => void received.push({ method, params }));
  connection.onRequest((method, params) => (received.push({ method, params }), null));
  connection.onClose(() => connection.dispose());
  connection.listen();
  await connection.sendRequest('initialize', {
    processId: process.pid,
    rootUri: null,
    capabilities: CAPABILITIES,
    ...initialize,
  });
  await connection.sendNotification('initialized', {});
  const sent = (method) => received.filter((m) => m.method === method).map(({ params }) => params);

  /** Opens `marked` at a URI. A `|` in it marks the cursor. */
  async function open(uri, marked) {
    const languageId = uri.endsWith('.yaml') ? 'yaml' : 'markdown';
    let document = TextDocument.create(uri, languageId, 1, marked.replace('|', ''));
    const position = document.positionAt(Math.max(0, marked.indexOf('|')));
    await connection.sendNotification('textDocument/didOpen', {
      textDocument: { uri, languageId, version: 1, text: document.getText() },
    });
    const published = () => sent('textDocument/publishDiagnostics').findLast((p) => p.uri === uri);
    return {
      uri,
      position,
      published,
      textAt: (range) => document.getText(range),
      applied: (edits) => TextDocument.applyEdits(document, edits),
      ask: (method, params?) =>
        connection.sendRequest(`textDocument/${method}`, {
          textDocument: { uri },
          position,
          ...params,
        }),
      notify: (method) =>
        connection.sendNotification(`textDocument/${method}`, { textDocument: { uri } }),
      /** Those of the current version, once `ready` accepts them. */
      diagnostics: (ready = (found) => found) =>
        until(`diagnostics for ${uri}`, () => {
          const { version, diagnostics } = published() ?? {};
          return version === document.version && ready(diagnostics) && diagnostics;
        }),
      async edit(edits) {
        const text = TextDocument.applyEdits(document, edits);
        document = TextDocument.create(uri, languageId, document.version + 1, text);
        const lastFirst = edits
          .toReversed()
          .sort(
            ({ range: a }, { range: b }) =>
              b.start.line - a.start.line || b.start.character - a.start.character,
          );
        await connection.sendNotification('textDocument/didChange', {
          textDocument: { uri, version: document.version },
          contentChanges: lastFirst.map(({ range, newText }) => ({ range, text: newText })),
        });
      },
    };
  }

  return {
    open,
    sent,
    changedOnDisk: (path, type) =>
      connection.sendNotification('workspace/didChangeWatchedFiles', {
        changes: [{ uri: uriOf(path), type }],
      }),
    async stop() {
      await connection.sendRequest('shutdown');
      await connection.sendNotification('exit');
      const [code] = await exited;
      connection.dispose();
      return code;
    },
  };
}

/** One server for the suite, with a repository that holds `files`. */
export function useServer(
  files = { 'src/billing.ts': '', 'src/api/routes.ts': '', 'README.md': '' },
) {
  let opened = 0;
  const server = {
    client: undefined,
    repo: undefined,
    plan: (marked) => server.client.open(uriOf(server.repo.path(`plan-${++opened}.md`)), marked),
    config: (marked) =>
      server.client.open(uriOf(server.repo.path(`${++opened}`, 'guardrail.config.yaml')), marked),
  };
  before(async () => {
    server.repo = scratchRepo(files);
    server.client = await startClient();
  });
  after(async () => {
    await server.client.stop();
    const errors = server.client.sent('window/logMessage').filter(({ type }) => type === 1);
    if (errors.length > 0) throw new Error(`The server logged: ${errors[0].message}`);
  });
  return server;
}
