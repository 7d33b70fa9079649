import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { scratchRoot } from './repo';

/** The built command line. `npm test` builds it; on its own, run `npm run build` first. */
export const CLI = join(__dirname, '..', '..', 'dist', 'cli.js');

/** Each command calls different functions, so each has a cache of its own. */
function codeCacheFor(program: string, [command = '']: string[]) {
  if (program !== CLI || !process.env.PLANLOOM_TEST_CACHES_CODE) return { flags: [], env: {} };
  return {
    flags: ['--require', join(__dirname, 'code-cache.cjs')],
    env: { PLANLOOM_TEST_CODE_CACHE: join(scratchRoot, `code-${/^\w*/.exec(command)[0]}`) },
  };
}

export interface CliOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string | undefined>;
  /** Makes `env` the whole environment. */
  isolated?: boolean;
  input?: string;
  /** Another build's `cli.js`, to start in place of this one's. */
  program?: string;
}

export interface CliResult {
  code: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
  /** Stdout, parsed. */
  readonly json;
}

/** Starts `planloom`, without a terminal. `output` grows while it runs. */
export function startPlanloom(args: string[], options: CliOptions = {}) {
  const { cwd, env, isolated, input = '', program = CLI } = options;
  const cache = codeCacheFor(program, args);
  const child = spawn(process.execPath, [...cache.flags, program, ...args], {
    cwd,
    env: { ...(isolated ? {} : process.env), NO_COLOR: '1', ...cache.env, ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.end(input);
  const finished = new Promise<CliResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) =>
      resolve({
        code,
        signal,
        ...output,
        get json() {
          return JSON.parse(output.stdout);
        },
      }),
    );
  });
  return { child, output, finished };
}

/** Runs `planloom` to its end, whatever its exit code. */
export const planloom = (args: string[], options?: CliOptions) =>
  startPlanloom(args, options).finished;
