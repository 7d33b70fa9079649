/** Sums of cents drift in binary, and a drift must not decide whether a task fits. */
export const roundUSD = (usd: number) => Math.round(usd * 1e6) / 1e6;

/** One unknown part makes the whole unknown. */
export const totalUSD = (parts: (number | null)[]) =>
  parts.reduce<number | null>(
    (sum, part) => (sum === null || part === null ? null : roundUSD(sum + part)),
    0,
  );
