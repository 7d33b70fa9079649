import { entryOf } from '../base/collections';
import type { AgentSettings } from '../plan/config/config';

/** `input` counts every token of the prompt, those read from and written to the cache included. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWrite1h?: number;
}

/** US dollars for one reply, or null when the model has no known price. */
export type Pricing = (model: string, tokens: Tokens) => number | null;

/** Recognises Bedrock and Vertex by their model ids, since they have their own prices. */
const HOSTS = Object.entries({ aws: /(^|[./])(anthropic|openai|amazon|meta)\./, google: /@\d{8}/ });

/** Loads the user's configured prices, or else the list prices that ship with Planloom. */
export async function loadPricing(prices: AgentSettings['prices']): Promise<Pricing> {
  if (prices) {
    return (_, { input, output, cacheRead, cacheWrite, cacheWrite1h = 0 }) =>
      ((input - cacheRead - cacheWrite) * prices.input +
        cacheRead * (prices.cacheRead ?? prices.input) +
        (cacheWrite - cacheWrite1h) * (prices.cacheWrite ?? prices.input) +
        cacheWrite1h * (prices.cacheWrite1h ?? prices.cacheWrite ?? prices.input) +
        output * prices.output) /
      1e6;
  }
  // The price list is loaded lazily, because it is large and most jobs do not need it.
  const { calcPrice } = await import('@pydantic/genai-prices');
  return (model, { input, output, cacheRead, cacheWrite, cacheWrite1h = 0 }) => {
    const usage = {
      input_tokens: input,
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      cache_write_1h_tokens: cacheWrite1h,
    };
    const providerId = HOSTS.find(([, ids]) => ids.test(model))?.[0];
    // A model that is listed without prices comes out as 0.
    return calcPrice(usage, model, { providerId })?.total_price || null;
  };
}

export const SAMPLE_REPLY: Tokens = { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 };

/**
 * Loads a function that names the most expensive known model of a model's vendor. A dollar cap
 * uses that in place of a model with no known price. `usualVendor` applies if the name shows none.
 */
export async function loadStandIns(usualVendor: string | undefined) {
  const { findProvider } = await import('@pydantic/genai-prices');
  const price = await loadPricing(undefined);
  const dearestOf = (providerId: string | undefined) => {
    const models = (findProvider({ providerId })?.models ?? [])
      // A vendor's list may also hold the models of others that it hosts.
      .filter(({ id }) => findProvider({ modelId: id })?.id === providerId)
      .map(({ id }) => ({ id, usd: price(id, SAMPLE_REPLY) ?? 0 }));
    return models.sort((a, b) => a.usd - b.usd).findLast(({ usd }) => usd > 0)?.id;
  };
  const known = new Map<string, string | undefined>();
  return (model: string) =>
    entryOf(known, model, () => dearestOf(findProvider({ modelId: model })?.id ?? usualVendor));
}

export type StandIns = Awaited<ReturnType<typeof loadStandIns>>;

const KINDS = ['input', 'output', 'cacheRead', 'cacheWrite', 'cacheWrite1h'] as const;

/** Prices each reply on its own, since a long prompt can have a higher rate. */
export class Ledger {
  private readonly replies = new Map<
    string,
    { model: string; tokens: Tokens; usd: number | null; standInUSD: number | null }
  >();

  constructor(
    private readonly pricing: Pricing,
    private readonly standIns?: StandIns,
  ) {}

  /** A reply may be recorded again, as its counts grow. */
  record(id: string, model: string, tokens: Tokens): void {
    if (tokens.input + tokens.output === 0) return;
    // Inconsistent counts must not give a reply a negative price.
    const input = Math.max(tokens.input, tokens.cacheRead + tokens.cacheWrite);
    const cacheWrite1h = Math.min(tokens.cacheWrite1h ?? 0, tokens.cacheWrite);
    const price = (model: string) => this.pricing(model, { ...tokens, input, cacheWrite1h });
    const usd = price(model);
    const standIn = usd === null && this.standIns?.(model);
    this.replies.set(id, { model, tokens, usd, standInUSD: standIn ? price(standIn) : null });
  }

  /**
   * Adjusts the ledger to the agent's final totals for each model, which include calls that it
   * never showed.
   */
  reconcile(totals: Map<string, Tokens>): void {
    if (totals.size === 0) return;
    for (const [id, { model }] of this.replies) if (!totals.has(model)) this.replies.delete(id);
    for (const [model, total] of totals) {
      const rest = { ...total };
      this.replies.delete(`rest of ${model}`);
      for (const reply of this.replies.values()) {
        if (reply.model !== model) continue;
        for (const kind of KINDS)
          rest[kind] = Math.max(0, (rest[kind] ?? 0) - (reply.tokens[kind] ?? 0));
      }
      this.record(`rest of ${model}`, model, rest);
    }
  }

  tokens(): number {
    return [...this.replies.values()].reduce(
      (sum, { tokens }) => sum + tokens.input + tokens.output,
      0,
    );
  }

  /** Returns the total cost of the priced replies, and whether every reply has a price. */
  total(withStandIns = true): [usd: number, complete: boolean] {
    const costs = [...this.replies.values()].map(
      ({ usd, standInUSD }) => usd ?? (withStandIns ? standInUSD : null),
    );
    return [costs.reduce<number>((sum, usd) => sum + (usd ?? 0), 0), !costs.includes(null)];
  }
}
