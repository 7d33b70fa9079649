import { Ledger, type Pricing, type Tokens } from '../pricing';
import type { Reporter } from './reporter';
import type { Thread } from './thread';

/** Counts what one turn uses, and tells the supervisor, which holds it to its caps. */
export class Meter {
  private readonly ledger: Ledger;
  private readonly earlierTokens: number;
  private moreTokens = 0;
  private hasSpent = false;

  constructor(
    pricing: Pricing,
    private readonly thread: Thread,
    private readonly report: Reporter,
  ) {
    this.ledger = new Ledger(pricing);
    this.earlierTokens = thread.resumed?.tokens ?? 0;
    this.count();
  }

  get isUnused(): boolean {
    return !this.hasSpent && this.moreTokens === 0;
  }

  spent(usd: number, complete = true): void {
    this.hasSpent = true;
    this.report.spent(usd, complete);
  }

  used(reply: string, model: string, tokens: Tokens): void {
    this.ledger.record(reply, model, tokens);
    this.count();
    this.spent(...this.ledger.total());
  }

  /** The agent's closing totals for this turn, with its own figure for their cost if that counts. */
  usedInAll(totals: Map<string, Tokens>, usd?: number): void {
    this.ledger.settle(totals);
    this.count();
    if (usd === undefined) this.spent(...this.ledger.total());
    else this.spent(usd);
  }

  /** The agent's own figure for a turn that was cut short. It may lack the reply that was under way. */
  pricedAt(usd: number): void {
    this.spent(Math.max(usd, this.ledger.total()[0]));
  }

  /** Tokens that cannot be priced, since neither their model nor their kind is known. */
  usedAtLeast(tokens: number): void {
    this.moreTokens += tokens;
    this.count();
  }

  /** Passes on the tokens of the whole attempt, which outlast a session that is started afresh. */
  count(): void {
    const tokens = this.earlierTokens + this.ledger.tokens() + this.moreTokens;
    this.thread.remember({ tokens });
    this.report.usedTokens(tokens);
  }
}
