import { formatCost } from '../../engine/base/format';
import type { Notes } from './messages';

/** What an agent said, what it cost, and the parts of its answer that did not hold up. */
export const opinionNotes = (
  agent: string,
  lines: string[],
  { rejected, costUSD }: { rejected: string[]; costUSD: number | null },
): Notes[] => [
  { title: `Review by ${agent} (cost ${formatCost(costUSD)})`, lines },
  { title: 'Left out of its answer', lines: rejected },
];
