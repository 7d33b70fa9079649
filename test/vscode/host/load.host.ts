import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { gate, planOf } from '../harness/plans';
import { extension, root } from './support';

const MB = 1024 * 1024;
const memory = () => process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;
const logText = () =>
  vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'planloom')?.getText() ?? '';

describe('a 50-task run with a 100 MB log', () => {
  it('keeps the editor answering, and holds only the end of the log', async function () {
    this.timeout(400_000);
    const held = gate();
    const flood = `yes 'one more line from a talkative agent' | head -c ${100 * MB}`;
    const tasks = Array.from({ length: 50 }, (_, index) => ({
      name: `Part ${index + 1}`,
      script: `touch ${index + 1}.txt`,
    }));
    tasks[0].script += `\necho ready\n${held.wait}\n${flood}\necho\necho that was all`;
    writeFiles(root.fsPath, { 'big.md': planOf(tasks) });

    const cli = join(extension.extensionPath, 'dist', 'cli.js');
    const finished = promisify(execFile)(process.execPath, [cli, 'run', 'big.md', '--yes'], {
      cwd: root.fsPath,
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    });
    await held.reachedBy(1);
    await vscode.commands.executeCommand('planloom.runs.focus');
    await vscode.commands.executeCommand('planloom.refreshRuns');
    await vscode.commands.executeCommand('planloom.showLog', { task: '1' });
    await until('the log', () => logText().includes('ready'));

    const before = memory();
    let [most, longest] = [before, 0];
    held.open();
    await until(
      'the end of the log',
      () => {
        most = Math.max(most, memory());
        longest = Math.max(longest, logText().length);
        return logText().includes('that was all');
      },
      300_000,
    );
    await finished;

    const state = join(root.fsPath, '.claude', 'run-state');
    const sizes = readdirSync(state, { recursive: true }).map(
      (path) => statSync(join(state, path)).size,
    );
    assert.ok(Math.max(...sizes) >= 100 * MB);
    assert.ok(longest < MB / 2, `the document held ${longest} characters`);
    assert.ok(most - before < 80 * MB, `memory grew by ${(most - before) / MB} MB`);
  });
});
