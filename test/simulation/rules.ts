export class Violation extends Error {}

export function demand(holds: unknown, rule: string): void {
  if (!holds) throw new Violation(rule);
}
