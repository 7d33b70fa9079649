import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { bundled } from '../support/bundle';
import { TOOL_PATHS } from './tools';

const ROOT = join(__dirname, '../..');

/** A network namespace with nothing but loopback, where the machine allows one. */
const LOOPBACK_ONLY = ['unshare', '-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
export const hasNamespaces =
  spawnSync(LOOPBACK_ONLY[0], [...LOOPBACK_ONLY.slice(1), 'true']).status === 0;

/** Lends a scratch HOME, in which the agents keep their sessions from one scenario to the next. */
export async function withHome(work) {
  // Codex will not keep its helper programs in the system's temporary folder.
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const home = mkdtempSync(join(ROOT, '.cache', 'agent-home-'));
  try {
    mkdirSync(join(home, 'tmp'));
    return await work(home);
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * Runs a job, or a command, where the pinned agents find a mock model and nothing else: no login,
 * no settings and no variable of this machine. Gives the result, and what the model was asked.
 */
export async function offline(scenario, home?) {
  if (!home) return withHome((fresh) => offline(scenario, fresh));
  rmSync(join(home, 'result.json'), { force: true });
  writeFileSync(join(home, 'scenario.json'), JSON.stringify(scenario));
  const path = [...TOOL_PATHS, dirname(process.execPath), '/usr/bin', '/bin'];
  const [program, ...args] = [
    ...(hasNamespaces ? LOOPBACK_ONLY : []),
    ...[process.execPath, await bundled(join(__dirname, 'scenario.ts'))],
  ];
  const child = spawn(program, args, {
    cwd: ROOT,
    env: {
      HOME: home,
      TMPDIR: join(home, 'tmp'),
      PATH: [...path, '/usr/sbin', '/sbin'].join(delimiter),
    },
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  await once(child, 'exit');
  return JSON.parse(readFileSync(join(home, 'result.json'), 'utf8'));
}

/** The pids of the processes that stand in a folder, or below it. */
export function processesIn(folder) {
  if (process.platform !== 'linux') {
    const { stdout } = spawnSync('lsof', ['-t', '-a', '-d', 'cwd', '+D', folder], {
      encoding: 'utf8',
    });
    return stdout.split('\n').filter(Boolean);
  }
  return readdirSync('/proc').filter((pid) => {
    try {
      return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`);
    } catch {
      return false;
    }
  });
}
