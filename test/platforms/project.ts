import assert from 'node:assert/strict';
import { chmodSync, existsSync } from 'node:fs';
import { connect } from 'node:net';
import { basename, delimiter, dirname, join } from 'node:path';
import { startPlanloom } from '../support/cli';
import { scratchFolder, scratchRepo, writeFiles } from '../support/repo';

export const IS_WINDOWS = process.platform === 'win32';

/** What a task's script can use. `serve` leaves a server behind, in a process of its own. */
const HELPERS = `
const fs = require('fs'), { spawn } = require('child_process');
const { SIGNALS, SERVER, PLANLOOM_TASK_ID: id } = process.env;
const signal = (name) => fs.appendFileSync(SIGNALS + '/' + name, 'x');
const waitFor = async (name) => {
  while (!fs.existsSync(SIGNALS + '/' + name)) {
    if (!fs.existsSync(SIGNALS)) process.exit(1);
    await new Promise((done) => setTimeout(done, 50));
  }
};
const serve = () => {
  const code = 'net.createServer((peer) => peer.destroy()).listen(process.env.SERVER, () => fs.writeFileSync(process.env.SIGNALS + "/serving", ""))';
  spawn(process.execPath, ['-e', code], { detached: true, stdio: 'ignore' }).unref();
  return waitFor('serving');
};`;

const withCrlf = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]),
  );

/** Puts a Node.js program on PATH as npm does: on Windows, as a `.cmd` beside a shell script. */
export function installProgram(folder, name, code) {
  writeFiles(folder, {
    [`${name}-main.js`]: code,
    [name]: `#!/bin/sh\nexec node "$0-main.js" "$@"\n`,
    [`${name}.cmd`]: `@node "%~dp0${name}-main.js" %*\r\n`,
  });
  chmodSync(join(folder, name), 0o755);
}

/**
 * A repository in a path with a space and an accent, whose files have CRLF. `scripts` holds the
 * JavaScript that the agent runs for each task.
 */
export function project(cli, scripts, { config = {}, files = {}, needs = {} } = {}) {
  const [bin, signals] = [scratchFolder('my programs'), scratchFolder('signals')];
  const cases = Object.entries(scripts).map(([id, code]) => `if (id === '${id}') { ${code} }`);
  installProgram(bin, 'helper', `${HELPERS}\n(async () => { ${cases.join('\n')} })();`);
  const tasks = Object.keys(scripts).map(
    (id) =>
      `### Task ${id}: Write ${id}\n\n**Files:**\n- Create: \`${id}.txt\`\n\n**depends_on:** ${needs[id] ?? 'none'}\n\n- [ ] Write it.\n`,
  );
  const planloom = { agent: 'mine', agents: { mine: { command: ['helper'] } }, killGraceMs: 1000 };
  const repo = scratchRepo({}, join(scratchFolder('my projects'), 'the café'));
  repo.git('config', 'core.autocrlf', 'true');
  repo.commit(
    withCrlf({
      'plan.md': ['# A plan\n', ...tasks].join('\n'),
      'guardrail.config.yaml': `${JSON.stringify({ ...config, planloom: { ...planloom, repair: false, ...config.planloom } })}\n`,
      // Windows would run one of these in place of the agent, since it searches the worktree first.
      'helper.js': 'process.exit(9);\n',
      'helper.cmd': '@exit 9\n',
      ...files,
    }),
  );
  const server = IS_WINDOWS ? `\\\\.\\pipe\\planloom-${basename(signals)}` : join(signals, 's');
  const { PATH, Path, ...inherited } = process.env;
  const path = [bin, dirname(process.execPath), PATH ?? Path].join(delimiter);
  const env = { ...inherited, PATH: path, SIGNALS: signals, SERVER: server };
  const start = (...args) =>
    startPlanloom(args, { cwd: repo.root, env, isolated: true, program: cli });
  return {
    ...repo,
    ...{ env, signals, start },
    /** Runs a command to its end, checks its exit code, and returns its JSON. */
    async json(code, ...args) {
      const result = await start(...args, '--json').finished;
      assert.equal(result.code, code, `${args.join(' ')}\n${result.stdout}\n${result.stderr}`);
      return result.json;
    },
    signal: (name) => writeFiles(signals, { [name]: '' }),
    hasSignal: (name) => existsSync(join(signals, name)),
    isServing: () =>
      new Promise((resolve) => {
        const socket = connect(server, () => resolve(Boolean(socket.destroy())));
        socket.on('error', () => resolve(false));
      }),
  };
}
