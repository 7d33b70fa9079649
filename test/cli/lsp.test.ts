import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createMessageConnection } from 'vscode-languageserver/node';
import { CLI } from '../support/cli';
import { planOf, task } from './support';

describe('planloom lsp --stdio', () => {
  it('serves diagnostics, and ends when told to', async () => {
    const child = spawn(process.execPath, [CLI, 'lsp', '--stdio']);
    const connection = createMessageConnection(child.stdout, child.stdin);
    const published = new Promise((resolve) =>
      connection.onNotification('textDocument/publishDiagnostics', resolve),
    );
    connection.listen();
    await connection.sendRequest('initialize', {
      processId: null,
      rootUri: null,
      capabilities: {},
    });
    await connection.sendNotification('initialized', {});
    const text = planOf(task(1, { needs: 'Task 7' }));
    await connection.sendNotification('textDocument/didOpen', {
      textDocument: { uri: 'untitled:plan', languageId: 'markdown', version: 1, text },
    });
    assert.equal((await published).diagnostics[0].code, 'unknown-task');
    await connection.sendRequest('shutdown');
    await connection.sendNotification('exit');
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    connection.dispose();
  });
});
