import { defaultAgent } from '../../engine/agents/inspect';
import type { Config } from '../../engine/config/config';
import { formatCost } from '../../engine/run/format';
import type { Notes } from './messages';

/** The agent to ask for a second opinion. `shell` runs commands and has none. */
export function reviewerIn(config: Config) {
  const agent = defaultAgent(config);
  return agent && agent !== 'shell' ? agent : null;
}

/** What an agent said, what it cost, and the parts of its answer that did not hold up. */
export const opinionNotes = (
  agent: string,
  lines: string[],
  { rejected, costUSD }: { rejected: string[]; costUSD: number | null },
): Notes[] => [
  { title: `Review by ${agent} (cost ${formatCost(costUSD)})`, lines },
  { title: 'Left out of its answer', lines: rejected },
];
