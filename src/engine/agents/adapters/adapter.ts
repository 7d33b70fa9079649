import type { Invocation } from '../../platform/shell';
import type { JobEnd, AgentJob } from '../agent';
import type { Transcript } from './transcript';

/** What an adapter tells the supervisor as it reads its agent's output. */
export interface Reporter {
  /** For the log, and shown as what the agent did last. */
  say(text: string): void;
  /** For the log alone. */
  note(text: string): void;
  /** The cost so far. When some of it has no price, it counts against the cap but shows as unknown. */
  spent(usd: number, complete?: boolean): void;
  denied(tool: string): void;
  answered(text: string): void;
  /** The agent has given its result, so there is no need to wait long for it to exit. */
  concluded(): void;
}

export interface Step extends Invocation {
  /** Starts a sentence about it. */
  label: string;
  stdin?: string;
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
  /** Looks for news outside stdout. Called often, and once more at the end. */
  poll?(): void;
  /** How it ended, given a sentence on the step that failed, if one did, and the end of stderr. */
  verdict?(failedExit: string | null, stderr: string): JobEnd;
}

/** An agent that Planloom knows how to drive. */
export interface BuiltInAgent {
  title: string;
  npmPackage: string;
  /** Completes "To log in, …". */
  login: string;
  /** The variables that it bills when they are set. */
  keys: string[];
  permissions: string;
  /** Whether it knows this model's price itself, and holds to a cap by it. */
  pricesItself?(model: string | undefined): boolean;
  /** Whether its file tools will refuse this declared write. */
  refuses(path: string): boolean;
  /** `args` holds the user's own too. The prompt goes to its stdin. */
  start(
    job: AgentJob,
    transcript: Transcript,
    env: NodeJS.ProcessEnv,
  ): { args: string[] } & Pick<Session, 'env' | 'read' | 'readError' | 'poll'>;
}
