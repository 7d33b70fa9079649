import type { Writable } from 'node:stream';
import type { Invocation } from '../../platform/shell';
import type { Abilities, AgentJob, AgentWork, JobEnd } from '../agent';
import type { AgentIdentity } from './failures';
import type { Transcript } from './transcript';

export interface Step extends Invocation {
  /** Starts a sentence about it. */
  label: string;
  /** All of its input, or a function that talks to it. */
  stdin?: string | ((input: Writable) => void);
  /** Asked once it has exited: another step to run in its place. */
  orElse?(): Step | undefined;
}

/** How to run one job, and how to read it. */
export interface Session {
  /** Run in order, up to the first that fails. */
  steps: Step[];
  /** Undefined removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Takes each line of stdout. */
  read(line: string): void;
  /** Takes each line of stderr, which is otherwise shown as it is. */
  readError?(line: string): void;
  /** Looks for news outside stdout. Called often. */
  poll?(): void;
  /** Asks the agent to stop before it gets a signal. Resolves when it has. */
  cancel?(): Promise<void>;
  /** Called once none of its processes is left. */
  close?(): void;
  /** How it ended, given a sentence on the step that failed, if one did, and the end of stderr. */
  verdict?(failedExit: string | null, stderr: string): JobEnd;
}

/** One start of an agent. `args` holds the user's own too. */
export type Launch = {
  args: string[];
  /** Over ACP: called once the agent is up, before it is asked to load this session. */
  beforeLoad?(session: string): void;
} & Partial<Pick<Session, 'env' | 'read' | 'readError' | 'poll' | 'close'>>;

/** An agent that holds a session with a model. Add one as a file here, and a line in `known.ts`. */
export interface Agent extends AgentIdentity {
  program: string;
  /** Completes "Install it …". */
  install: string;
  /** The variables that it bills when they are set. Undefined if it can call any provider. */
  keys?: string[];
  /** The arguments that make it speak ACP. Without them, it gets the prompt on its stdin. */
  acp?: string[];
  /** Another program has the same name, so finding it on PATH does not make it the default. */
  ambiguous?: boolean;
  permissions: string;
  /** The abilities that the config cannot change. */
  fixed: Partial<Abilities>;
  /** Whether `start` tells the transcript of each reply's tokens as they are used. */
  metered?: boolean;
  /** A sentence on what it spends without saying so. */
  unmetered?: string;
  /** Whether it knows this model's price itself, and holds to a cap by it. */
  pricesItself?(model: string | undefined): boolean;
  /** Whether its file tools will refuse this declared write. */
  refuses?(path: string): boolean;
  /** The inherited variables that would tie it to the user's editor or checkout. */
  unset?: RegExp;
  /** Whether it can carry a session on in another folder. Others may work on in the first. */
  movesSessions?: boolean;
  /** The arguments that open a session for a person. */
  open?(session: string): string[];
  /** Carries on `job.work.resume`, if there is one. By default an agent gets the user's `args`. */
  start?(job: AgentJob, transcript: Transcript, env: NodeJS.ProcessEnv): Launch;
}

/** These reach past the worktree: every worktree of a repository shares one stash. */
const NEVER = ['push', 'stash'];

/** `-C` and `-c` would put any of the others out of a rule's sight. */
const WRITING = `add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore
  revert rm switch update-index update-ref worktree -C -c`.split(/\s+/);

/** The beginnings of the git commands that an agent is denied. */
export const deniedGitCommands = (access: AgentWork['access']) =>
  [...NEVER, ...(access === 'edit' ? [] : WRITING)].map((command) => `git ${command}`);

/** The denied git command that a command line holds, if it holds one. */
export function deniedGitCommandIn(line: string, access: AgentWork['access']): string | undefined {
  // Where a command can begin: after an operator, `sh -c`, a keyword or a variable's assignment.
  const start = String.raw`(^|[\n;&|({\x60]|sh -l?c ['"]?)\s*((then|do|else|\w+=\S*)\s+)*`;
  return deniedGitCommands(access).find((command) =>
    new RegExp(`${start}${command.replace(' ', '\\s+')}(?![\\w-])`).test(line),
  );
}
