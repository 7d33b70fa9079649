import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { debug } from '../base/log';
import { messageOf } from '../base/refusal';
import { exec, findProgram, inheritedEnvironment } from '../platform/exec';
import { killGroup, OWN_GROUP } from '../platform/process';

// Git exited with an error. Only the exit code decides this, never the output.

export class GitError extends Error {
  override readonly name = 'GitError';
}

interface GitCommand {
  /** The full path of git. */
  program: string;
  cwd: string;
  args: string[];
  /** `key=value` settings, as for `git -c`. */
  config: string[];
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  input: string | Buffer | undefined;
  hooks: boolean;
  timeoutMs: number;
}

/** How long a process that a hook left behind may keep git's output open. */
const LINGER_MS = 250;

/**
 * Git runs in its own process session, so that nothing can prompt and Ctrl-C cannot interrupt a
 * write.
 */
async function runWithExeca(command: GitCommand): Promise<Buffer> {
  const { cwd, args, config, env, input, hooks, timeoutMs } = command;
  const flags = config.flatMap((setting) => ['-c', setting]);
  const git = exec(command.program, ['-C', resolve(cwd), ...flags, ...args], {
    ...(input ? { input } : { stdin: 'ignore' }),
    env,
    extendEnv: false,
    encoding: 'buffer',
    stripFinalNewline: false,
    detached: OWN_GROUP,
    cleanup: false,
    reject: false,
  });
  // Execa's own timeout would end git alone, and leave a hanging hook running.
  let timedOut = false;
  let timer = setTimeout(() => {
    timedOut = true;
    killGroup(git.pid ?? 0, 'SIGKILL');
  }, timeoutMs);
  git.once('exit', () => {
    clearTimeout(timer);
    const close = () => [git.stdout, git.stderr].forEach((stream) => stream.destroy());
    if (hooks) timer = setTimeout(() => setImmediate(close), LINGER_MS);
  });
  const { exitCode, signal, stdout, stderr, originalMessage } = await git;
  clearTimeout(timer);
  if (exitCode === 0) return Buffer.from(stdout);
  if (exitCode === undefined && !signal) {
    throw new Error(`Git could not be started: ${originalMessage}. Is it installed?`);
  }
  throw failure(command, Buffer.concat([stderr, stdout]).toString(), timedOut);
}

/** Git stays in the engine's session, so this suits only a command that is safe to interrupt. */
async function runWithSimpleGit(command: GitCommand): Promise<Buffer> {
  const { cwd, args, config, input, hooks, timeoutMs } = command;
  // Without this, ssh would ask for a passphrase on the engine's terminal.
  const env = { ...command.env, SSH_ASKPASS_REQUIRE: 'force' };
  const { simpleGit } = await import('simple-git');
  const abort = AbortSignal.timeout(timeoutMs);
  try {
    const git = simpleGit({
      binary: command.program,
      baseDir: cwd,
      config,
      abort,
      input: () => input,
      completion: { onExit: hooks && LINGER_MS },
      // By default, simple-git treats a failure that prints nothing to stderr as success.
      errors: (error, { exitCode, stdErr, stdOut }) =>
        exitCode === 0 ? error : new Error(Buffer.concat([...stdErr, ...stdOut]).toString()),
      // The environment is the user's own and the settings are the engine's, so both are trusted.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      unsafe: {
        allowUnsafeConfigEnvCount: true,
        allowAbbreviatedOptions: true,
        allowUnsafeCustomBinary: true,
      },
    });
    return Buffer.from(await git.env(env).raw(args));
  } catch (error) {
    throw failure(command, messageOf(error).replace(/^Error: /, ''), abort.aborted);
  }
}

function failure({ args, timeoutMs }: GitCommand, output: string, timedOut: boolean): GitError {
  const how = timedOut
    ? `did not end in ${timeoutMs / 1000} s. A hook, or a prompt for a password or a key, may be waiting`
    : 'failed';
  return new GitError(`git ${args[0]} ${how}:\n${output}`.trim());
}

interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  config?: Record<string, string>;
  /** Hooks are off unless asked for: they are written for a person's checkout. */
  hooks?: boolean;
  timeoutMs?: number;
  /**
   * Runs the command through simple-git, which is used for status, log, push and merge in the
   * user's repository.
   */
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

/** The hooks that the engine's commands could trigger. */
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

/** Runs git non-interactively in one folder. Only the exit code decides success. */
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
  const program = findProgram('git', env);
  if (!program) throw new Error('Git could not be started: it is not on PATH. Is it installed?');
  return run({ program, cwd, args, config, env, input, hooks, timeoutMs });
}
