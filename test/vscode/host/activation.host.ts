// First by name, because it needs a window in which nothing has used Planloom yet.
import assert from 'node:assert/strict';
import { subscribe } from 'node:diagnostics_channel';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { until } from '../../support/until';
import { extension, show } from './support';

const dist = join(extension.extensionPath, 'dist');
const loadedBundles = () =>
  Object.keys(require.cache)
    .filter((file) => file.toLowerCase().startsWith(dist.toLowerCase()))
    .map((file) => basename(file));

const children = [];
subscribe('child_process', ({ process }) => children.push(process));
const servers = () => children.filter((child) => child.spawnargs.includes(join(dist, 'server.js')));

describe('activation', () => {
  it('loads neither engine nor server for a README', async () => {
    await show('README.md');
    await until('activation', () => extension.isActive);
    assert.deepEqual(loadedBundles(), ['extension.js']);
    const bundle = readFileSync(join(dist, 'extension.js'), 'utf8');
    assert.ok(bundle.length < 40_000, `the activation bundle has ${bundle.length} characters`);
    assert.doesNotMatch(bundle, /child_process/);
    assert.equal(servers().length, 0);
  });

  it('registers every command that it contributes', async () => {
    const registered = await vscode.commands.getCommands();
    for (const { command } of extension.packageJSON.contributes.commands) {
      assert.ok(registered.includes(command), command);
    }
  });

  it('loads the rest, but not the server, when the runs view is shown', async () => {
    await vscode.commands.executeCommand('planloom.runs.focus');
    await until('the second bundle', () => loadedBundles().includes('extension-main.js'));
    assert.equal(servers().length, 0);
  });

  it("gives the editor's chat the tools of the MCP server", async function () {
    if (!vscode.McpStdioServerDefinition) this.skip();
    await vscode.commands.executeCommand('workbench.mcp.startServer', 'planloom.planloom/Planloom');
    await until('the tools', () => vscode.lm.tools.some(({ name }) => name.endsWith('check_plan')));
  });

  it('starts the server once a document is typed into a plan', async () => {
    const editor = await show('notes.md', '# Notes\n');
    assert.equal(servers().length, 0);
    const tasks =
      '\n### Task 1: One\n\n**depends_on:** none\n\n### Task 2: Two\n\n**depends_on:** 9\n';
    await editor.edit((edit) => edit.insert(new vscode.Position(1, 0), tasks));
    await until('a diagnostic', () => vscode.languages.getDiagnostics(editor.document.uri).length);
    assert.equal(servers().length, 1);
    await editor.document.save();
  });
});
