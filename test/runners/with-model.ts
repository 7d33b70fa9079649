// Stands in for `claude` in a container: it starts the mock model on the container's own loopback,
// and then the real agent, with a scratch HOME and an environment built from nothing.
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startModel } from '../agents/model';

const HOME = '/tmp/agent-home';

void startModel(JSON.parse(readFileSync(join(__dirname, 'scripts.json'), 'utf8'))).then(
  ({ url }) => {
    mkdirSync(HOME, { recursive: true });
    const env = {
      HOME,
      PATH: process.env.PATH,
      SHELL: '/bin/bash',
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: process.env.ANTHROPIC_API_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      DISABLE_TELEMETRY: '1',
    };
    spawn('claude', process.argv.slice(2), { env, stdio: 'inherit' }).on('exit', (code) =>
      process.exit(code ?? 1),
    );
  },
);
