/** An unknown cost is never shown as $0, nor is a fraction of a cent. */
export function formatCost(usd: number | null): string {
  if (usd === null) return 'unknown';
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  const pair = (large: string, rest: number, unit: string) =>
    rest > 0 ? `${large} ${rest} ${unit}` : large;
  if (minutes < 60) return pair(`${minutes} min`, seconds % 60, 's');
  return pair(`${Math.floor(minutes / 60)} h`, minutes % 60, 'min');
}

export const formatTokens = (tokens: number) => `${tokens.toLocaleString('en-US')} tokens`;
