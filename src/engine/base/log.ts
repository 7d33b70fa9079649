// The diagnostic log: what Planloom did and what failed in the background, for a bug report.
// Each front end decides where its lines go. Until one does, they go nowhere.
import { HIDDEN, secretsIn } from './secrets';

/** `failed` is set for a line that reports an error. */
type LogSink = (line: string, failed: boolean) => void;

let sink: LogSink | undefined;
const secrets = new Set<string>();

/** The secrets in `env` never reach the sink. */
export function setLogSink(next: LogSink | undefined, env: NodeJS.ProcessEnv): void {
  hideFromLog(secretsIn(env));
  sink = next;
}

/** From now on, these values are masked wherever a line holds them. */
export function hideFromLog(values: Iterable<string>): void {
  for (const value of values) if (value) secrets.add(value);
}

/** Logs a line, followed by the error's stack and causes. */
export function debug(message: string, error?: unknown): void {
  const failed = error !== undefined;
  sink?.(masked(failed ? `${message}: ${describe(error)}` : message), failed);
}

/** A `catch` handler for work that nobody waits on: `save().catch(logFailure('Saving'))`. */
export const logFailure =
  (work: string) =>
  (error: unknown): undefined =>
    void debug(`${work} failed`, error);

function describe(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return String(error);
  const text = error.stack ?? error.message;
  if (error.cause === undefined || depth === 4) return text;
  return `${text}\nCaused by ${describe(error.cause, depth + 1)}`;
}

/** Hides the known secrets, and the user and password in any URL. */
function masked(line: string): string {
  // Longest first: masking a secret that is part of another would leave the rest of that one.
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  return longestFirst
    .reduce((text, secret) => text.replaceAll(secret, HIDDEN), line)
    .replace(/(?<=:\/\/)[^\s/]+(?=@)/g, HIDDEN);
}
