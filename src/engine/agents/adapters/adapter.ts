import type { Invocation } from '../../platform/shell';
import type { AgentWork, Failure, Job } from '../job';

export type AgentJob = Job & { work: AgentWork };

/** What an adapter tells the supervisor as it reads its agent's output. */
export interface Reporter {
  /** For the log, and shown as what the agent did last. */
  say(text: string): void;
  /** For the log alone. */
  note(text: string): void;
  /** The cost so far; null when it cannot be known. */
  spent(usd: number | null): void;
  denied(tool: string): void;
  answered(text: string): void;
  /** The agent has given its result, so there is no need to wait long for it to exit. */
  concluded(failure: Failure | null): void;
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
  /** Looks for news outside stdout. Called often, and once more at the end. */
  poll?(): void;
  /** Given for an agent that must report a result: why it ended without one, from its stderr. */
  explain?(stderr: string, exit: string): Failure;
}
