import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inheritedEnvironment } from '../platform/environment';
import { OWN_GROUP, killGroup } from '../platform/process';

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  config?: Record<string, string>;
  /** Hooks are off unless asked for: they are written for a person's checkout. */
  hooks?: boolean;
  timeoutMs?: number;
}

export class GitError extends Error {
  override readonly name = 'GitError';
}

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
/** How long a process that a hook left behind may keep git's output open. */
const LINGER_MS = 250;
/** Another git is in the middle of writing what this one needs. */
const BUSY = /\.lock': File exists|failed to read .*commondir/;
const BUSY_RETRIES = 5;

const HEADLESS_ENV = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_EDITOR: ':',
  GIT_OPTIONAL_LOCKS: '0',
  // Some of git's messages are read here.
  LANGUAGE: 'en',
};
const CONFIG = {
  'core.longpaths': 'true',
  'core.quotePath': 'false',
  'core.fsmonitor': 'false',
  'color.ui': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'log.showSignature': 'false',
  // Nothing is resolved automatically.
  'rerere.enabled': 'false',
  'submodule.recurse': 'false',
};

/** No hook can lie inside a file. Git LFS on Windows takes `/dev/null` for a folder to create. */
const NO_HOOKS = { 'core.hooksPath': process.execPath };

/** Headless git in one folder. It goes by the exit code alone, and never waits for a person. */
export class Git {
  constructor(
    readonly cwd: string,
    private readonly defaults: GitOptions = {},
  ) {}

  /** In a worktree. Should its `.git` be gone, git must not find the user's checkout above it. */
  at(cwd: string): Git {
    return new Git(cwd, this.defaults).with({ env: { GIT_CEILING_DIRECTORIES: dirname(cwd) } });
  }

  with(options: GitOptions): Git {
    return new Git(this.cwd, merged(this.defaults, options));
  }

  async run(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** Null when git says no. */
  async ask(args: string[], options?: GitOptions): Promise<string | null> {
    return this.run(args, options).catch((error: unknown) => {
      if (error instanceof GitError) return null;
      throw error;
    });
  }

  /** The output's entries: lines, or with `-z` what lies between NULs. */
  async list(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split(args.includes('-z') ? '\0' : '\n').filter(Boolean);
  }

  async bytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
    for (let retry = 0; ; retry++) {
      try {
        return await execute(this.cwd, args, merged(this.defaults, options));
      } catch (error) {
        const busy = error instanceof GitError && BUSY.test(error.message);
        if (!busy || retry === BUSY_RETRIES) throw error;
        await sleep(20 * 2 ** retry);
      }
    }
  }
}

const merged = (a: GitOptions, b: GitOptions): GitOptions => ({
  ...a,
  ...b,
  env: { ...a.env, ...b.env },
  config: { ...a.config, ...b.config },
});

function execute(cwd: string, args: string[], options: GitOptions): Promise<Buffer> {
  const { input, env, config, hooks, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const settings = { ...CONFIG, ...(hooks ? {} : NO_HOOKS), ...config };
  const flags = Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  const child = spawn('git', ['-C', cwd, ...flags, ...args], {
    env: { ...inheritedEnvironment(), ...HEADLESS_ENV, ...env },
    // With no terminal, nothing can prompt, and Ctrl-C cannot cut a write short.
    detached: OWN_GROUP,
    windowsHide: true,
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  // If git exits without reading, its exit code tells why.
  child.stdin.on('error', () => undefined).end(input);

  return new Promise((resolve, reject) => {
    let timedOut = false;
    let timer = setTimeout(() => {
      timedOut = true;
      killGroup(child.pid ?? 0, 'SIGKILL');
    }, timeoutMs);
    child.on('error', (error) => {
      clearTimeout(timer);
      reject(new Error(`Git could not be started: ${error.message}. Is it installed?`));
    });
    child.on('exit', () => {
      clearTimeout(timer);
      const close = () => [child.stdout, child.stderr].forEach((stream) => stream.destroy());
      if (hooks) timer = setTimeout(() => setImmediate(close), LINGER_MS);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      if (code === 0) return resolve(Buffer.concat(stdout));
      const said = Buffer.concat([...stderr, ...stdout]).toString();
      const how = timedOut
        ? `did not end in ${timeoutMs / 1000} s. A hook, or a prompt for a password or a key, may be waiting`
        : 'failed';
      reject(new GitError(`git ${args[0]} ${how}:\n${said}`.trim()));
    });
  });
}
