import { Refusal } from '../base/refusal';
import { formatTokens } from '../base/words';
import type { AgentSettings } from '../plan/config/config';
import type { Agent } from './adapters/adapter';
import { KNOWN } from './adapters/known';
import type { AgentInfo } from './agent';
import { loadPricing } from './pricing';

/** A hundred replies that each read a context of 50,000 tokens. */
const SUGGESTED_TOKENS = 5_000_000;
const SAMPLE = { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 };

/** Returns the agents' settings with this token cap added to each metered agent that has none. */
export function withCapTokens(agents: Record<string, AgentSettings>, capTokens: number) {
  if (!Number.isInteger(capTokens) || capTokens < 1)
    throw new Refusal('A cap in tokens must be a whole number, from 1 up.');
  const metered = [...KNOWN].flatMap(([name, agent]) => (agent.metered ? name : []));
  const capped = metered.map((name) => [name, { capTokens, ...agents[name] }] as const);
  return { ...agents, ...Object.fromEntries(capped) };
}

/**
 * Describes, for the proposal, which caps cannot be enforced on an agent, and suggests a token cap
 * instead.
 */
export async function capsOf(
  name: string,
  agent: Agent,
  { model, prices, capTokens }: AgentSettings,
): Promise<Pick<AgentInfo, 'capCaveat' | 'suggestedCapTokens'>> {
  if (!agent.metered) {
    return {
      capCaveat: `${agent.title} may tell its cost and its tokens late, or never. Until it does, its cost is unknown and only the timeout holds.`,
      suggestedCapTokens: null,
    };
  }
  const isPriced = prices ?? (model && (await loadPricing(undefined))(model, SAMPLE) !== null);
  const key = `planloom.agents.${name}`;
  const sentences = [
    !isPriced && whyUnpriced(agent, model),
    capTokens
      ? `Each attempt is stopped after ${formatTokens(capTokens)}.`
      : !isPriced &&
        `Set ${key}.prices, or cap its tokens with ${key}.capTokens: ${SUGGESTED_TOKENS}.`,
    agent.unmetered,
  ];
  return {
    capCaveat: sentences.filter(Boolean).join(' ') || null,
    suggestedCapTokens: isPriced || capTokens ? null : SUGGESTED_TOKENS,
  };
}

function whyUnpriced(agent: Agent, model: string | undefined): string {
  if (agent.pricesItself?.(model))
    return `${agent.title} holds to a task's cap by its own prices, but may tell its cost only at the end, so a run's budget cannot hold while it works.`;
  return model
    ? `No price is known for ${model}, so its cost is unknown and a cap cannot hold in dollars.`
    : `${agent.title} chooses its own model. If that has no known price, its cost is unknown and a cap cannot hold in dollars.`;
}
