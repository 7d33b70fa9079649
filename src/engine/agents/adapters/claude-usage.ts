import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Tokens } from '../pricing';
import { followJsonLines, pathsIn } from './json-lines';
import type { Transcript } from './transcript';

export type Usage = Partial<
  Record<
    `${'input' | 'output' | 'cache_read_input' | 'cache_creation_input'}_tokens`,
    number | null
  >
> & { cache_creation?: { ephemeral_1h_input_tokens?: number } | null };

type Kind = 'input' | 'output' | `cache${'Read' | 'Creation' | 'CreationEphemeral1h'}Input`;
type ModelUsage = { costBasis?: string; costUSD?: number; contextWindow?: number } & Partial<
  Record<`${Kind}Tokens`, number>
>;
export type ModelUsages = Record<string, ModelUsage>;

export function tokensOf(usage: Usage = {}): Tokens {
  const cacheRead = usage.cache_read_input_tokens ?? 0;
  const cacheWrite = usage.cache_creation_input_tokens ?? 0;
  return {
    input: (usage.input_tokens ?? 0) + cacheRead + cacheWrite,
    output: usage.output_tokens ?? 0,
    cacheRead,
    cacheWrite,
    cacheWrite1h: usage.cache_creation?.ephemeral_1h_input_tokens,
  };
}

const totalsOf = (used: ModelUsage) =>
  tokensOf({
    input_tokens: used.inputTokens,
    output_tokens: used.outputTokens,
    cache_read_input_tokens: used.cacheReadInputTokens,
    cache_creation_input_tokens: used.cacheCreationInputTokens,
    cache_creation: { ephemeral_1h_input_tokens: used.cacheCreationEphemeral1hInputTokens },
  });

/** Takes one turn's closing totals. Claude Code's own cost counts, unless the user gave prices. */
export function settle(transcript: Transcript, usages: ModelUsages, totalUSD?: number): void {
  const models = Object.entries(usages);
  const usd = totalUSD ?? models.reduce((sum, [, used]) => sum + (used.costUSD ?? NaN), 0);
  // For a model that it does not know, it gives a guess.
  const isGuess = Number.isNaN(usd) || models.some(([, used]) => used.costBasis === 'unknown');
  // The result of a crash may be all zeros, which must not erase the replies that were counted.
  const isBlank = models.length === 0 && usd === 0;
  transcript.meter.usedInAll(
    new Map(models.map(([model, used]) => [model, totalsOf(used)])),
    isGuess || isBlank || transcript.thread.work.settings.prices ? undefined : usd,
  );
}

interface Entry {
  type: string;
  timestamp?: string;
  message?: { id?: string; model?: string; usage?: Usage };
  totalCostUSD?: number;
  hasUnknownModelCost?: boolean;
}

/** Reads what is not on stdout: the replies of a skill that forks, and the cost of a stopped turn. */
export function followClaudeRecords(transcript: Transcript, home: string) {
  const recordsOf = (session: string | undefined) =>
    (session ? pathsIn(join(home, 'projects')) : [])
      .map((project) => join(project, `${session}.jsonl`))
      .filter((file) => existsSync(file));
  /** The session's running total, which Claude Code writes as it exits. */
  const costOf = (session: string | undefined) => {
    let last: Entry | undefined;
    const keep = (entry: Entry) => entry.type === 'cost-state' && (last = entry);
    followJsonLines<Entry>(() => recordsOf(session), keep)();
    return last?.hasUnknownModelCost ? NaN : (last?.totalCostUSD ?? 0);
  };
  const paidUSD = costOf(transcript.thread.resumed?.id);
  let record: string | undefined;
  const subagents = () => {
    record ??= recordsOf(transcript.thread.id)[0];
    const files = record ? pathsIn(record.replace(/\.jsonl$/, '/subagents')) : [];
    return files.filter((file) => file.endsWith('.jsonl'));
  };
  const follow = followJsonLines<Entry>(
    subagents,
    ({ timestamp, message }) => {
      if (
        message?.id &&
        message.model &&
        message.usage &&
        transcript.thread.isOfThisTurn(timestamp)
      )
        transcript.meter.used(message.id, message.model, tokensOf(message.usage));
    },
    { more: true },
  );
  return {
    // The result's totals hold these replies too.
    poll: () => void (transcript.hasResult || follow()),
    close() {
      if (transcript.hasResult || transcript.thread.work.settings.prices) return;
      const usd = costOf(transcript.thread.id) - paidUSD;
      if (usd > 0) transcript.meter.pricedAt(usd);
    },
  };
}
