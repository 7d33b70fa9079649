import type { Writable } from 'node:stream';
import type { Invocation } from '../../platform/shell';
import type { Abilities, AgentJob, AgentWork, JobEnd } from '../agent';
import type { AgentIdentity } from './failures';
import type { Transcript } from './transcript';

export interface Step extends Invocation {
  /** The step's name, as the subject of a sentence in an error message. */
  label: string;
  /** The step's whole input, or a function that writes to its stdin interactively. */
  stdin?: string | ((input: Writable) => void);
  /** Called after the step exits. May return a fallback step to run instead. */
  orElse?(): Step | undefined;
}

/** How to run one job, and how to read it. */
export interface Session {
  /** Run in order, up to the first that fails. */
  steps: Step[];
  /** Overrides for the environment. A value of undefined removes the variable. */
  env?: NodeJS.ProcessEnv;
  /** Takes each line of stdout. */
  read(line: string): void;
  /** Takes each line of stderr, which is otherwise shown as it is. */
  readError?(line: string): void;
  /** Checks sources other than stdout, such as the agent's session files. Called often. */
  poll?(): void;
  /** Asks the agent to stop before it gets a signal. Resolves when it has. */
  cancel?(): Promise<void>;
  /** Called after all of the job's processes have exited. */
  close?(): void;
  /**
   * Decides how the job ended, from a description of the failed step (if any) and the end of
   * stderr.
   */
  verdict?(failedExit: string | null, stderr: string): JobEnd;
}

/** One launch of an agent. `args` includes the user's configured arguments. */
export type Launch = {
  args: string[];
  /** Over ACP: whether `args` name the model, so that it need not be chosen in the session. */
  namesModel?: boolean;
  /** Over ACP: called once the agent is up, before it is asked to load this session. */
  beforeLoad?(session: string): void;
} & Partial<Pick<Session, 'env' | 'read' | 'readError' | 'poll' | 'close'>>;

/** An agent that has a session with a model. Register a new one in `known.ts`. */
export interface Agent extends AgentIdentity {
  program: string;
  /** Completes "Install it …". */
  install: string;
  /**
   * The environment variables with API keys that it bills. Undefined if it can call any provider.
   */
  keys?: string[];
  /** The arguments that make it speak ACP. Without them, it gets the prompt on its stdin. */
  acp?: string[];
  /** Another program has the same name, so finding it on PATH does not make it the default. */
  ambiguous?: boolean;
  permissions: string;
  /** The abilities that the config cannot change. */
  fixed: Partial<Abilities>;
  /** Whether `start` reports each reply's tokens to the transcript as they are used. */
  metered?: boolean;
  /** For a metered agent, the price list's id of the vendor whose models it uses by default. */
  vendor?: string;
  /** A sentence that describes any usage that the agent does not report. */
  unmetered?: string;
  /** Whether the agent knows this model's price and enforces a cost cap itself. */
  pricesItself?(model: string | undefined): boolean;
  /** Whether its file tools will refuse this declared write. */
  refuses?(path: string): boolean;
  /** The inherited variables that would tie it to the user's editor or checkout. */
  unset?: RegExp;
  /**
   * Whether it can resume a session in another folder. Other agents may keep working in the
   * original folder.
   */
  movesSessions?: boolean;
  /** Builds the launch that opens a session for a person in the worktree `cwd`. */
  open?(session: string, cwd: string, env: NodeJS.ProcessEnv): Pick<Launch, 'args' | 'env'>;
  /**
   * Builds the launch, resuming `job.work.resume` if set. By default an agent gets only the user's
   * `args`.
   */
  start?(job: AgentJob, transcript: Transcript, env: NodeJS.ProcessEnv): Launch;
}

/** The permissions of an agent whose own rules Planloom sets. */
export const WORKTREE_PERMISSIONS =
  'Edits files in its worktree, protected ones only if the task declares them, and runs any command as you, except git push and git stash.';

/** These commands have effects outside the worktree. All worktrees share one stash. */
const NEVER = ['push', 'stash'];

/** `-C` and `-c` are included because they would let any other command evade a prefix rule. */
const WRITING = `add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore
  revert rm switch update-index update-ref worktree -C -c`.split(/\s+/);

/** The prefixes of the git commands that an agent may not run. */
export const deniedGitCommands = (access: AgentWork['access']) =>
  [...NEVER, ...(access === 'edit' ? [] : WRITING)].map((command) => `git ${command}`);

/** Returns the denied git command that a command line contains, if any. */
export function deniedGitCommandIn(line: string, access: AgentWork['access']): string | undefined {
  // Where a command can begin: after an operator, `sh -c`, a keyword or a variable's assignment.
  const start = String.raw`(^|[\n;&|({\x60]|sh -l?c ['"]?)\s*((then|do|else|\w+=\S*)\s+)*`;
  // Git's own options, such as `-C folder`, may come before its command.
  const git = String.raw`(\S*[/\\])?git(\.exe)?\s+((-[Cc]\s+("[^"]*"|'[^']*'|[^\s"']\S*)|--\S+)\s+)*`;
  return deniedGitCommands(access).find((command) =>
    new RegExp(`${start}${git}${command.slice('git '.length)}(?![\\w-])`).test(line),
  );
}
