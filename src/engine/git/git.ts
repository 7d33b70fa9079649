import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { debug } from '../base/log';
import { inheritedEnvironment } from '../platform/environment';
import { GitError, runWithExeca, runWithSimpleGit } from './command';

export { GitError };

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  config?: Record<string, string>;
  /** Hooks are off unless asked for: they are written for a person's checkout. */
  hooks?: boolean;
  timeoutMs?: number;
  /** Runs through simple-git: for status, log, fetch, push and merge in the user's repository. */
  porcelain?: boolean;
}

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
/** The errors that mean another git process is writing the same files, and will soon be done. */
const BUSY = /\.lock': File exists|cannot lock references|failed to read .*commondir/;
const BUSY_RETRIES = 5;

const HEADLESS_ENV = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_EDITOR: ':',
  GIT_OPTIONAL_LOCKS: '0',
  // The engine matches some of git's messages, so they must be in English.
  LANGUAGE: 'en',
};
const CONFIG = {
  'core.longpaths': 'true',
  'core.quotePath': 'false',
  'core.fsmonitor': 'false',
  'core.ignoreStat': 'false',
  'color.ui': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'log.showSignature': 'false',
  // A conflict must reach the user, not be resolved from an earlier recording.
  'rerere.enabled': 'false',
  'submodule.recurse': 'false',
};

/** The hooks that the engine's commands could set off. */
const EVENTS = [
  ...['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', 'post-checkout'],
  ...['pre-merge-commit', 'post-merge', 'pre-rebase', 'post-rewrite', 'pre-push'],
  ...['post-index-change', 'reference-transaction'],
];
const NO_HOOKS = {
  // A file as the hooks folder turns hooks off. Not `/dev/null`, which Git LFS creates on Windows.
  'core.hooksPath': process.execPath,
  // Newer versions also take hooks from the config.
  ...Object.fromEntries(EVENTS.map((event) => [`hook.${event}.enabled`, 'false'])),
};

/** Headless git in one folder. It goes by the exit code alone, and never waits for a person. */
export class Git {
  constructor(
    readonly cwd: string,
    private readonly defaults: GitOptions = {},
  ) {}

  /** Git in a worktree. If its `.git` is gone, git must not fall back on the checkout above it. */
  at(cwd: string): Git {
    return new Git(cwd, this.defaults).with({ env: { GIT_CEILING_DIRECTORIES: dirname(cwd) } });
  }

  with(options: GitOptions): Git {
    return new Git(this.cwd, merged(this.defaults, options));
  }

  async run(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** Like `run`, but null when git exits with an error. */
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
        debug(`Retrying git ${args[0]} in ${this.cwd}`, error);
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
  const { input, hooks = false, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const settings = { ...CONFIG, ...(hooks ? {} : NO_HOOKS), ...options.config };
  const config = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  const env = { ...inheritedEnvironment(), ...HEADLESS_ENV, ...options.env };
  const run = options.porcelain ? runWithSimpleGit : runWithExeca;
  return run({ cwd, args, config, env, input, hooks, timeoutMs });
}
