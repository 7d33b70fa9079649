import type { Config } from '../../../plan/config/config';
import { exec, isInstalled } from '../../../platform/exec';
import { OWN_GROUP } from '../../../platform/process';
import { RunnerError } from '../../job';

type Runners = NonNullable<Config['planloom']['runners']>;
type DockerSettings = NonNullable<Runners['docker']>;
export type KubernetesSettings = NonNullable<Runners['kubernetes']>;

/** Stored with each container, so that any later process finds it where it was made. */
export type HostSettings = {
  /** The variables that told the client where to go. */
  clientEnv: Record<string, string>;
} & (
  | ({ runner: 'docker' } & DockerSettings)
  | ({ runner: 'kubernetes'; contextNamespace?: string } & KubernetesSettings)
);

export interface NewContainer {
  name: string;
  run: string;
  /** The container exits after this long, even if the engine and the supervisor are gone. */
  lifeMs: number;
}

export interface Waiting {
  signal: AbortSignal;
  onWait(reason: string): void;
  /** Called while the host is out of capacity. Returns whether the run will free some. */
  makeRoom(): Promise<boolean>;
}

export interface Placement {
  /** What `exec` takes: the container's name, or its pod's. */
  target: string;
  node: string | null;
}

/** A Docker engine or a cluster, reached through the user's own client. */
export interface Host {
  /** Checks that containers can be created, without creating one. Throws if they cannot. */
  check(): Promise<void>;
  /**
   * Returns the settings with the client's current defaults written out. A container is stored with
   * these, so that it is still found after the user switches context or namespace.
   */
  pin(): Promise<HostSettings>;
  /** Resolves once the container runs. */
  create(container: NewContainer, waiting: Waiting): Promise<Placement>;
  /** The command line that runs a program in a container, with its input attached. */
  exec(target: string, argv: string[], options?: { tty: boolean }): string[];
  /** Why the container's files are gone for good, or null while they may be reached. */
  whyGone(name: string): Promise<string | null>;
  /** Removes the containers, and resolves once they are gone. Unknown names are ignored. */
  remove(names: string[]): Promise<void>;
}

/** Where all that Planloom puts in a container goes. Any user may write in /tmp. */
export const ROOT = '/tmp/planloom';

export const RUN_LABEL = 'planloom.run';

/** The arguments to `node` of a container's main process, which only keeps it alive. */
export const keeperArgs = (lifeMs: number) => [
  '-e',
  `process.on('SIGTERM', () => process.exit()); setTimeout(() => {}, ${Math.min(lifeMs, 2 ** 31 - 1)})`,
];

const CLIENT_TIMEOUT_MS = 90_000;

/** The client could not reach its host. This may be temporary. */
export class NoAnswer extends RunnerError {}

/** Both clients exit with 1 for every error, so connection errors are recognised by their text. */
const CONNECTION_ERROR =
  /(cannot|unable to|failed to|error during) connect|connection (refused|reset|lost|to the server)|\bEOF\b|broken pipe|dial tcp|timeout exceeded|TLS handshake/i;

/** Runs `docker` or `kubectl`. On error, throws `failure` followed by the client's own message. */
export async function callClient(
  [program = '', ...args]: string[],
  { clientEnv }: HostSettings,
  failure: string,
  { input = '', timeout = CLIENT_TIMEOUT_MS } = {},
): Promise<string> {
  // Detached, so that the Ctrl-C which cancels a run does not cut its clean-up short.
  const options = { env: clientEnv, input, timeout, detached: OWN_GROUP, reject: false };
  if (!isInstalled(program)) throw new RunnerError(`${failure}: ${program} was not found.`);
  const result = await exec(program, args, options);
  if (!result.failed) return result.stdout;
  const cause = result.timedOut
    ? `${program} had no answer in ${timeout / 1000} s.`
    : lastWords(result.stderr) || result.stdout;
  const Failure = result.timedOut || CONNECTION_ERROR.test(cause) ? NoAnswer : RunnerError;
  throw new Failure(`${failure}: ${cause}`);
}

/** A client's error, without its retries' log lines and its pointers to `--help`. */
export const lastWords = (stderr: string) =>
  stderr
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !/^[EIW]\d{4} |^WARNING|--help'/.test(line))
    .slice(-3)
    .join(' ');
