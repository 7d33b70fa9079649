// Each scenario runs on the system under test, and gets the path of the built command line.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { settingsFor } from '../../src/engine/agents/adapters/codex';
import { reopen } from '../../src/engine/agents/inspect';
import { entriesOf } from '../../src/engine/git/worktrees';
import { identify, runsUnder } from '../../src/engine/platform/process';
import { containDescendants } from '../../src/engine/platform/windows';
import { planloom } from '../support/cli';
import { scratchFolder, writeFiles } from '../support/repo';
import { until, withEnoughTime } from '../support/until';
import { installProgram, IS_WINDOWS, project } from './project';

const WRITE = "fs.writeFileSync(id + '.txt', id + '\\r\\n');";
const HANG = "await serve(); await waitFor('never');";
const statesOf = ({ tasks }) => tasks.map(({ state }) => state);

/** Both tasks append to a file that neither declares. Task 2 lands second, and resolves that. */
const conflicting = (other, more) => `
  if (!fs.existsSync('node_modules/ready')) process.exit(3);
  if (fs.readFileSync('notes.txt', 'utf8').includes('<<<<<<<')) {
    signal('resolved');
    return fs.writeFileSync('notes.txt', 'start\\r\\nfrom 1\\r\\nfrom 2\\r\\n');
  }
  signal(id); await waitFor('${other}');
  fs.appendFileSync('notes.txt', 'from ' + id + '\\r\\n');
  ${WRITE} ${more}`;

async function wholeRun(cli) {
  const scripts = {
    1: conflicting(2, 'await serve();'),
    // Wine ignores a rename that changes only letter case, so this one takes two steps.
    2: conflicting(
      1,
      "fs.renameSync('src/button.js', 'b'); fs.renameSync('b', 'src/Button.js'); await waitFor('landed');",
    ),
  };
  const repo = project(cli, scripts, {
    config: {
      planloom: { repair: true, setup: 'node "set up.js" && echo ready', verify: 'node verify.js' },
    },
    files: {
      '.gitignore': 'node_modules/\n',
      'notes.txt': 'start\n',
      'src/button.js': 'export const button = 1;\n',
      'set up.js':
        "const fs = require('fs');\nfs.mkdirSync('node_modules', { recursive: true });\nfs.writeFileSync('node_modules/ready', '');\n",
      'verify.js':
        "const fs = require('fs');\nfs.statSync('node_modules/ready');\nfs.appendFileSync(process.env.SIGNALS + '/verified', 'x');\n",
    },
  });
  const running = repo.json(0, 'run', 'plan.md', '--yes');
  const states = repo.path('.claude/run-state');
  const hasLanded = () =>
    entriesOf(states)
      .map((name) => join(states, name, 'events.ndjson'))
      .some((log) => existsSync(log) && readFileSync(log, 'utf8').includes('"task.merged"'));
  await Promise.race([running, until('task 1 to land', hasLanded, 600_000)]);
  repo.signal('landed');
  const run = await running;
  assert.deepEqual(statesOf(run), ['merged', 'merged']);
  assert.deepEqual(['resolved', 'verified', 'serving'].map(repo.hasSignal), [true, true, true]);
  assert.equal(await repo.isServing(), false);
  assert.equal(repo.git('ls-tree', '--name-only', `${run.branch}:src`), 'Button.js');

  await repo.json(0, 'runs', 'merge');
  assert.equal(readFileSync(repo.path('notes.txt'), 'utf8'), 'start\r\nfrom 1\r\nfrom 2\r\n');
  assert.equal(readFileSync(repo.path('plan.md'), 'utf8').match(/\[x\] Write it\.\r\n/g).length, 2);
  await repo.json(0, 'runs', 'gc', run.run);
  assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
  assert.equal(existsSync(join(states, run.run)), false);
}

const timeout = (cli) =>
  withEnoughTime(4000, async (perSubagentTimeoutMs) => {
    const repo = project(cli, { 1: HANG }, { config: { concurrency: { perSubagentTimeoutMs } } });
    const { tasks } = await repo.json(1, 'run', 'plan.md', '--yes');
    assert.deepEqual([tasks[0].errorType, await repo.isServing()], ['timeout', false]);
    return repo.hasSignal('serving');
  });

async function killResumeAndCancel(cli) {
  const scripts = { 1: `signal('started'); await waitFor('go'); ${WRITE}`, 2: HANG };
  const repo = project(cli, scripts, { needs: { 2: 'Task 1' } });
  const reach = ({ child, output }, name) =>
    until(name, () => {
      assert.equal(child.exitCode, null, output.stderr + output.stdout);
      return repo.hasSignal(name);
    });
  const engine = repo.start('run', 'plan.md', '--yes');
  await reach(engine, 'started');
  engine.child.kill('SIGKILL');
  await until('the engine to die', () => engine.child.exitCode ?? engine.child.signalCode);
  repo.signal('go');

  const resumed = repo.start('run', 'resume');
  await reach(resumed, 'serving');
  const [{ status }] = await repo.json(0, 'runs', 'list');
  assert.deepEqual([status, await repo.isServing()], ['running', true]);
  const run = await repo.json(0, 'runs', 'cancel');
  assert.deepEqual(
    [run.halt.reason, statesOf(run)[0], await repo.isServing()],
    ['cancelled', 'merged', false],
  );
  // The agent outlived its engine, and was adopted instead of being started again.
  assert.equal(readFileSync(join(repo.signals, 'started'), 'utf8'), 'x');
  await resumed.finished;
}

async function detachedAndMcp(cli) {
  const repo = project(cli, { 1: `await waitFor('go'); ${WRITE}` });
  const started = await repo.json(0, 'run', 'plan.md', '--yes', '--detach');
  assert.equal(started.status, 'running');

  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: {} }));
  const server = { command: process.execPath, args: [cli, 'mcp'], cwd: repo.root, env: repo.env };
  await client.connect(new StdioClientTransport({ ...server, stderr: 'ignore' }));
  const call = async (name) =>
    (await client.callTool({ name, arguments: {} }, undefined, { timeout: 300_000 }))
      .structuredContent;
  assert.equal((await call('run_status')).status, 'running');
  repo.signal('go');
  assert.equal((await repo.json(0, 'runs', 'wait')).status, 'succeeded');
  assert.equal((await call('merge_run')).outcome, 'merged');
  await client.close();
  assert.equal(readFileSync(repo.path('1.txt'), 'utf8'), '1\r\n');
}

async function programsAndPaths(cli) {
  const [bin, home, cwd] = [scratchFolder('bin'), scratchFolder('codex'), scratchFolder('Work')];
  installProgram(bin, 'claude', '');
  const { PATH } = process.env;
  process.env.PATH = bin;
  const { stdout, stderr } = await planloom(['doctor'], { cwd, program: cli });
  assert.match(stdout + stderr, /Git could not be started/);

  const { command } = reopen('claude', { planloom: { agents: {} } }, 'session', cwd);
  assert.equal(
    command[0].toLowerCase(),
    join(bin, IS_WINDOWS ? 'claude.cmd' : 'claude').toLowerCase(),
  );

  process.env.PATH = PATH;
  // On Windows, Codex writes these keys in lower case.
  const marked = JSON.stringify(dirname(cwd).toLowerCase());
  writeFiles(home, { 'config.toml': `[projects.${marked}]\ntrust_level = "untrusted"` });
  const work = { settings: {}, access: 'edit' };
  assert.match(settingsFor({ cwd, work }, home).join(), /trust_level="untrusted"/);
}

/** A job may not approve its own work, so the command line must know when it runs inside one. */
async function ownJob() {
  const supervisor = identify(process.pid);
  const other = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { stdio: 'pipe' });
  if (IS_WINDOWS) containDescendants();
  assert.deepEqual([runsUnder([supervisor]), runsUnder([identify(other.pid)])], [true, false]);
}

export const SCENARIOS = {
  'runs setup and verify, repairs a conflict, keeps a rename of case, leaves no server, merges and cleans up':
    wholeRun,
  'ends an agent and its server at the timeout': timeout,
  'adopts an agent after a kill, and ends the next one on a cancel': killResumeAndCancel,
  'tells whether it runs under a supervisor': ownJob,
  'drives a detached run, and merges it over MCP': detachedAndMcp,
  "says that git is missing, opens a program by its full path, and reads Codex's marks":
    programsAndPaths,
};
