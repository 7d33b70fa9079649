import type { AgentSession, ClosingReport } from '../agent';

/** What an adapter tells the supervisor as it reads its agent's output. */
export interface Reporter {
  /** Logs the text and shows it as the agent's latest activity. */
  say(text: string): void;
  /** Only logs the text. */
  note(text: string): void;
  /**
   * Reports the job's cost so far. An incomplete cost counts against the cap but is shown as
   * unknown.
   */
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
