// The diagnostic log: what Planloom did and what failed in the background, for a bug report.
// Each front end decides where its lines go. Until one does, they go nowhere.

export type LogSink = (line: string) => void;

let sink: LogSink | undefined;
const secrets = new Set<string>();

export function setLogSink(next: LogSink | undefined): void {
  sink = next;
}

/** From now on, these values are masked wherever a line holds them. */
export function hideFromLog(values: Iterable<string>): void {
  for (const value of values) if (value) secrets.add(value);
}

/** Logs a line, followed by the error's stack and causes. */
export function debug(message: string, error?: unknown): void {
  sink?.(masked(error === undefined ? message : `${message}: ${describe(error)}`));
}

function describe(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return String(error);
  const text = error.stack ?? error.message;
  if (error.cause === undefined || depth === 4) return text;
  return `${text}\nCaused by ${describe(error.cause, depth + 1)}`;
}

function masked(line: string): string {
  // Longest first: masking a secret that is part of another would leave the rest of that one.
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  return longestFirst
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), line)
    .replace(/(?<=:\/\/)[^\s/]+(?=@)/g, '[redacted]');
}
