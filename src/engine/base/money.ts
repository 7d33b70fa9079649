/** Rounds away floating-point error, which must not decide whether a task fits a budget. */
export const roundUSD = (usd: number) => Math.round(usd * 1e6) / 1e6;

/** The lowest of the caps that are set. Null if none is. */
export function lowestCap(...caps: (number | null | undefined)[]): number | null {
  const lowest = Math.min(...caps.map((cap) => cap ?? Infinity));
  return Number.isFinite(lowest) ? lowest : null;
}

/** Adds up costs. The total is unknown (null) if any part is. */
export const totalUSD = (parts: (number | null)[]) =>
  parts.reduce<number | null>(
    (sum, part) => (sum === null || part === null ? null : roundUSD(sum + part)),
    0,
  );
