import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { createProtocolConnection, type Diagnostic } from 'vscode-languageserver/node';

const SERVER = join(__dirname, '..', 'dist', 'server.js');

/** Loaded into the server, to answer for its own CPU time and memory. */
const PROBE = `process.on('message', (collect) => {
  if (collect) { gc(); gc(); }
  const [{ user, system }, { heapUsed, external }] = [process.cpuUsage(), process.memoryUsage()];
  process.send({ cpuMs: (user + system) / 1000, bytes: heapUsed + external });
})`;

/** The built language server in a process of its own, driven as an editor drives it. */
export async function measuredServer(uri: string) {
  const probe = `data:text/javascript,${encodeURIComponent(PROBE)}`;
  const child = spawn(process.execPath, ['--expose-gc', '--import', probe, SERVER, '--stdio'], {
    stdio: ['pipe', 'pipe', 'inherit', 'ipc'],
  });
  const connection = createProtocolConnection(child.stdout as Readable, child.stdin as Writable);
  let published: (diagnostics: Diagnostic[]) => void;
  connection.onNotification(
    'textDocument/publishDiagnostics',
    ({ diagnostics }: { diagnostics: Diagnostic[] }) => published(diagnostics),
  );
  connection.listen();
  await connection.sendRequest('initialize', { processId: null, rootUri: null, capabilities: {} });

  let version = 0;
  const notify = (method: string, textDocument: object, rest = {}) =>
    new Promise<Diagnostic[]>((resolve) => {
      published = resolve;
      void connection.sendNotification(`textDocument/${method}`, {
        textDocument: { uri, version: ++version, ...textDocument },
        ...rest,
      });
    });
  async function usage(collect: boolean) {
    child.send(collect);
    const [answer] = (await once(child, 'message')) as [{ cpuMs: number; bytes: number }];
    return answer;
  }

  return {
    open: (text: string) => notify('didOpen', { languageId: 'markdown', text }),
    type(line: number, text: string) {
      const at = { line, character: 0 };
      return notify('didChange', {}, { contentChanges: [{ range: { start: at, end: at }, text }] });
    },
    ask: (method: string, params: object) =>
      connection.sendRequest(`textDocument/${method}`, { textDocument: { uri }, ...params }),
    cpuMs: async () => (await usage(false)).cpuMs,
    heldBytes: async () => (await usage(true)).bytes,
    async stop() {
      connection.dispose();
      child.kill();
      await once(child, 'exit');
    },
  };
}
