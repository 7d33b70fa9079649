import type { Invocation } from '../../platform/shell';
import type { JobEnd, AgentJob } from '../agent';
import type { AgentIdentity } from './failures';
import type { Transcript } from './transcript';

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
export interface BuiltInAgent extends AgentIdentity {
  npmPackage: string;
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
