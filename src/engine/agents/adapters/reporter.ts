import type { AgentSession, ClosingReport } from '../agent';

/** What an adapter tells the supervisor as it reads its agent's output. */
export interface Reporter {
  /** For the log, and shown as what the agent did last. */
  say(text: string): void;
  /** For the log alone. */
  note(text: string): void;
  /** This job's cost so far. When some has no price, it counts against the cap but shows as unknown. */
  spent(usd: number, complete?: boolean): void;
  /** The tokens of the whole attempt so far, those of its earlier turns included. */
  usedTokens(tokens: number): void;
  inSession(session: AgentSession): void;
  denied(tool: string): void;
  answered(text: string): void;
  reported(report: ClosingReport): void;
  /** The agent has given its result, so there is no need to wait long for it to exit. */
  concluded(): void;
}
