// The two ways to run one git command. Both go by the exit code alone.
import { resolve } from 'node:path';
import { messageOf } from '../base/refusal';
import { exec } from '../platform/exec';
import { OWN_GROUP, killGroup } from '../platform/process';

export class GitError extends Error {
  override readonly name = 'GitError';
}

export interface GitCommand {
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

/** Git gets a session of its own, so nothing can prompt and Ctrl-C cannot cut a write short. */
export async function runWithExeca(command: GitCommand): Promise<Buffer> {
  const { cwd, args, config, env, input, hooks, timeoutMs } = command;
  const flags = config.flatMap((setting) => ['-c', setting]);
  const git = exec('git', ['-C', resolve(cwd), ...flags, ...args], {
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
export async function runWithSimpleGit(command: GitCommand): Promise<Buffer> {
  const { cwd, args, config, input, hooks, timeoutMs } = command;
  // Without this, ssh would ask for a passphrase on the engine's terminal.
  const env = { ...command.env, SSH_ASKPASS_REQUIRE: 'force' };
  const { simpleGit } = await import('simple-git');
  const abort = AbortSignal.timeout(timeoutMs);
  try {
    const git = simpleGit({
      baseDir: cwd,
      config,
      abort,
      input: () => input,
      completion: { onExit: hooks && LINGER_MS },
      // By default, a failure that prints nothing to stderr counts as success.
      errors: (error, { exitCode, stdErr, stdOut }) =>
        exitCode === 0 ? error : new Error(Buffer.concat([...stdErr, ...stdOut]).toString()),
      // The environment is the user's own and the settings are the engine's, so both are trusted.
      allowEnvironment: Object.keys(env),
      allowConfig: ['*'],
      unsafe: { allowUnsafeConfigEnvCount: true, allowAbbreviatedOptions: true },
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
