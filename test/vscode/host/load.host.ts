import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { collectGarbage } from '../../support/garbage';
import { writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { gate, planOf } from '../harness/plans';
import { extension, root, show } from './support';

const MB = 1024 * 1024;
const LONG_MS = 400_000;
const { executeCommand } = vscode.commands;

const used = () => process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;

/** Garbage waits for as long as V8 likes, so a reading above `floor` is taken again without it. */
function held(floor = 0) {
  if (used() > floor) collectGarbage();
  return used();
}

const logText = () =>
  vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'planloom')?.getText() ?? '';

const planloom = (...args) =>
  new Promise((resolve) =>
    execFile(
      process.execPath,
      [join(extension.extensionPath, 'dist', 'cli.js'), ...args],
      { cwd: root.fsPath, env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } },
      (_error, stdout) => resolve(stdout),
    ),
  );

const latestRun = async () => JSON.parse(await planloom('runs', 'show', '--json'));

describe('a 50-task run with a 100 MB log', () => {
  it('keeps the editor answering, and holds only the end of the log', async function () {
    this.timeout(2 * LONG_MS);
    const [retried, quiet, flooded] = [gate(), gate(), gate()];
    const flood = `yes 'one more line from a talkative agent' | head -c ${100 * MB}`;
    const tasks = Array.from({ length: 50 }, (_, index) => ({
      name: `Part ${index + 1}`,
      script: `touch ${index + 1}.txt`,
      needs: index ? 'Task 1' : 'none',
    }));
    tasks[0].script += `\n${retried.isOpen}`;
    tasks[1].script += `\n${quiet.wait}\n${flood}\n${flooded.wait}`;
    writeFiles(root.fsPath, { 'big.md': planOf(tasks) });

    // No test in here can press Approve. A retry needs none, and puts the engine in this process.
    await planloom('run', 'big.md', '--yes');
    retried.open();
    await show('big.md');
    await executeCommand('planloom.refreshRuns');
    const before = held();
    let [most, longest] = [before, 0];
    const sampler = setInterval(() => {
      most = Math.max(most, held(before + 60 * MB));
      longest = Math.max(longest, logText().length);
    }, 50).unref();
    await executeCommand('planloom.retryTask', { task: '1' });
    await quiet.reachedBy(1);
    await until('the log', async () => {
      await executeCommand('planloom.showLog', { task: '2' });
      return vscode.window.activeTextEditor?.document.uri.scheme === 'planloom';
    });
    quiet.open();
    await until(
      'the flood',
      () => flooded.arrivals().length && logText().includes('talkative'),
      LONG_MS,
    );
    // The supervisor keeps less than the agent wrote, so the file is grown to the full size here.
    const { log } = (await latestRun()).tasks[1];
    const megabyte = Buffer.alloc(MB, 'and another line\n');
    while (statSync(log).size < 100 * MB) await appendFile(log, megabyte);
    await appendFile(log, '\nthat was all\n');
    await until('the end of the log', () => logText().includes('that was all'));

    const { document } = await show('other.md', planOf([{ name: 'Odd', script: '', needs: '9' }]));
    await until('a diagnostic in mid-run', () => vscode.languages.getDiagnostics(document.uri)[0]);
    flooded.open();
    const lock = join(root.fsPath, '.claude', 'run-state', 'repo.lock');
    await until('the run to end', () => !existsSync(lock), LONG_MS);
    clearInterval(sampler);

    const run = await latestRun();
    assert.equal(run.tasks.filter(({ state }) => state === 'merged').length, 50);
    assert.ok(longest < MB / 2, `the document held ${longest} characters`);
    assert.ok(most - before < 80 * MB, `memory grew by ${(most - before) / MB} MB`);
  });
});
