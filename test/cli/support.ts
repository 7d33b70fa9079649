import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { quoteCommand } from '../../src/engine/platform/shell';
import { readLog } from '../../src/engine/run/storage/log';
import { CLI, planloom, startPlanloom } from '../support/cli';
import { scratchFolder, scratchRepo } from '../support/repo';
import { until } from '../support/until';

const SHELL_CONFIG = 'planloom:\n  agent: shell\n';

/** A task for the `shell` agent. By default it writes its id into `<id>.txt`. */
export function task(id, options = {}) {
  const { name = `Write ${id}`, needs, files = [`Create: \`${id}.txt\``] } = options;
  const { sh = `echo ${id} > ${id}.txt` } = options;
  return [
    `### Task ${id}: ${name}\n`,
    `**Files:**\n${files.map((file) => `- ${file}\n`).join('')}`,
    ...(needs ? [`**depends_on:** ${needs}\n`] : []),
    `- [ ] **Step 1: Do it**\n\n\`\`\`sh\n${sh}\n\`\`\`\n`,
  ].join('\n');
}

export const planOf = (...tasks) => ['# A plan\n', ...tasks].join('\n');

/** An Execution Mode block. Each workstream is the inside of a YAML flow map. */
export const teamOf = (workstreams, settings = '') =>
  `## Execution Mode\n\n\`\`\`yaml\nmode: team\n${settings}workstreams:\n${workstreams.map((fields) => `  - { ${fields} }\n`).join('')}\`\`\`\n`;

/**
 * Shell that goes on only once all the named tasks have got this far, so they overlap in time.
 * It fails once the tests have ended.
 */
export const meet = (...ids) =>
  [
    'touch "$SIGNALS/$PLANLOOM_TASK_ID"',
    ...ids.map((id) => `until [ -e "$SIGNALS/${id}" ]; do [ -d "$SIGNALS" ]; sleep 0.05; done`),
  ].join('\n');

/** A repository with `plan.md`, and the command line started in it. */
export function project(plan, files = {}) {
  const repo = scratchRepo({ 'plan.md': plan, 'guardrail.config.yaml': SHELL_CONFIG, ...files });
  const signals = scratchFolder('signals');
  const options = { cwd: repo.root, env: { SIGNALS: signals } };
  const traces = () => ({
    files: readdirSync(repo.root),
    refs: repo.git('for-each-ref'),
    worktrees: repo.git('worktree', 'list', '--porcelain'),
  });
  return {
    ...repo,
    signals,
    options,
    traces,
    cli: (...args) => planloom(args, options),
    start: (...args) => startPlanloom(args, options),
    events: (run) => readLog(repo.path('.claude', 'run-state', run, 'events.ndjson')),
    subjects: (branch) =>
      repo.git('log', '--reverse', '--format=%s', `main..${branch}`).split('\n'),
    started: (id) => until(`task ${id} to start`, () => readdirSync(signals).includes(id)),
  };
}

export function assertExit({ code, stdout, stderr }, expected) {
  assert.equal(code, expected, `exit ${code}\n${stdout}\n${stderr}`);
}

export const statesOf = ({ tasks }) =>
  Object.fromEntries(tasks.map(({ id, state }) => [id, state]));

/** Starts `planloom` on a real pseudo-terminal, through the `script` of util-linux. */
export function inTerminal(args, { cwd, env }) {
  const command = `stty cols 120 rows 40; exec ${quoteCommand([process.execPath, CLI, ...args])}`;
  const child = spawn('script', ['-qec', command, join(scratchFolder(), 'typescript')], {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, TERM: 'xterm-256color', ...env },
  });
  let [raw, seen] = ['', 0];
  child.stdout.setEncoding('utf8').on('data', (text) => (raw += text));
  const text = () => stripVTControlCharacters(raw);
  return {
    text,
    raw: () => raw,
    close: () => child.kill(),
    /** Closes the terminal, as closing its window does. The system then sends SIGHUP. */
    hangUp: () => child.kill('SIGKILL'),
    type: (keys) => child.stdin.write(keys),
    /** Waits for what has not been waited for before. */
    async shows(words) {
      await until(`"${words}" in the terminal`, () => text().includes(words, seen));
      seen = text().indexOf(words, seen) + words.length;
    },
    exit: new Promise((resolve) => child.on('close', resolve)),
  };
}

/** Waits until no process has this variable's value in its environment (Linux). */
export const noProcessLeft = (value) =>
  until('every process of the run to exit', () =>
    readdirSync('/proc')
      .filter(Number)
      .every((pid) => {
        try {
          return !readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`=${value}\0`);
        } catch {
          return true;
        }
      }),
  );

/**
 * Claude Code names its plan file at random, which a scripted model cannot follow.
 * So a second hook finds the name in the transcript, and puts the plan there.
 */
export const PUT_PLAN = `
const fs = require('node:fs');
const { transcript_path } = JSON.parse(fs.readFileSync(0, 'utf8'));
const timer = setInterval(() => {
  const transcript = fs.existsSync(transcript_path) ? fs.readFileSync(transcript_path, 'utf8') : '';
  const [, file] = /"planFilePath":"(.*?)"/.exec(transcript) ?? [];
  if (!file) return;
  clearInterval(timer);
  fs.cpSync('plan.md', file);
}, 20);`;
