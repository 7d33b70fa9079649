import { formatCost } from '../../engine/base/words';
import type { NamedTask, Notes } from './messages';

/** What an agent said, what it cost, and the parts of its answer that did not hold up. */
export const opinionNotes = (
  agent: string,
  lines: string[],
  { rejected, costUSD }: { rejected: string[]; costUSD: number | null },
): Notes[] => [
  { title: `Second opinion of ${agent} (cost ${formatCost(costUSD)})`, lines },
  { title: 'Left out of its answer', lines: rejected },
];

/** Tiers of ids, with each task's name beside its id. */
export function withNames(tiers: string[][], tasks: NamedTask[]): NamedTask[][] {
  const names = new Map(tasks.map(({ id, name }) => [id, name]));
  return tiers.map((ids) => ids.map((id) => ({ id, name: names.get(id) ?? id })));
}
