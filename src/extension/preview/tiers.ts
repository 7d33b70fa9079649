import type { NamedTask } from './messages';

export function withNames(tiers: string[][], tasks: NamedTask[]): NamedTask[][] {
  const names = new Map(tasks.map(({ id, name }) => [id, name]));
  return tiers.map((ids) => ids.map((id) => ({ id, name: names.get(id) ?? id })));
}
