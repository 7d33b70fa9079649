import type { JobEnd } from '../../agents/agent';

type LimitEnd = JobEnd & { kind: 'failed'; cause: 'rate-limit' | 'usage-limit' };

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 600_000;
/** A limit that outlasts this many waits is left to a person. */
const MOST_WAITS = 8;

export const isLimit = (end: JobEnd): end is LimitEnd =>
  end.kind === 'failed' && (end.cause === 'rate-limit' || end.cause === 'usage-limit');

/** When to try again, after this many waits in a row. Undefined when nothing says. */
export function limitEnd({ cause, resetsAt }: LimitEnd, waits: number, now: number) {
  const reset = Date.parse(resetsAt ?? '');
  if (waits >= MOST_WAITS || (!reset && cause === 'usage-limit')) return undefined;
  const backOff = now + Math.min(FIRST_WAIT_MS * 2 ** waits, LONGEST_WAIT_MS);
  // A reset time that has been wrong before is not relied on to keep the tries apart.
  return new Date(reset && (waits === 0 || reset > now) ? reset : backOff).toISOString();
}
