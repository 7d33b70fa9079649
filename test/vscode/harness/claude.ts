// The pinned Claude Code and its mock model, for tests whose editor starts the agent.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { installTools, TOOLS } from '../../agents/tools';
import { scratchFolder } from '../../support/repo';

/** The mock model, in a process of its own that ends with its stdin. */
export async function modelProcess(scripts) {
  installTools();
  const program = `require('../../agents/model').startModel(${JSON.stringify(scripts)}).then(({ url }) => console.log(url));
    process.stdin.on('end', process.exit).resume();`;
  const child = spawn(process.execPath, ['--import', 'tsx', '-e', program], {
    cwd: __dirname,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const [url] = await once(child.stdout, 'data');
  return { url: String(url).trim(), stop: () => child.stdin.end() };
}

/** Its command line, with a scratch home, a dummy key and no variable of this machine. */
export const claudeAt = (url, { loggedIn = true } = {}) => [
  ...['env', '-i', `HOME=${scratchFolder('home')}`],
  `PATH=${dirname(process.execPath)}:/usr/bin:/bin`,
  `ANTHROPIC_BASE_URL=${url}`,
  ...(loggedIn ? ['ANTHROPIC_API_KEY=dummy-key-for-the-mock'] : []),
  ...['CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1', 'DISABLE_TELEMETRY=1'],
  join(TOOLS, 'node_modules/.bin/claude'),
];
