import type { FailureCause, JobEnd } from '../agent';
import { delayIn } from './reset-time';

/** The details of an agent that its failure messages need. */
export interface AgentIdentity {
  title: string;
  /** Completes "To log in, …". */
  login: string;
}

/** An error in the agent's own words, with the HTTP status if it gave one. */
export interface AgentError {
  message: string;
  status?: number | null;
  /**
   * When the usage limit resets, in Unix seconds, if the agent reported that as structured data.
   */
  resetsAt?: number;
  /** The cause to assume when neither the message nor the status identifies one. */
  otherwise: FailureCause;
}

const NOT_LOGGED_IN =
  /not logged in|\/login|(log|sign) ?in again|unauthorized|unauthenticated|authentication|invalid.{0,12}key|key (is )?not valid|set an auth method|(missing|must specify).*_API_KEY|token.{0,20}(expired|revoked)/i;
const USAGE_LIMIT =
  /(?<!not your )(usage|spend|session|weekly|daily).limit|hit your.{0,20}limit|hour limit|per.?day|(?<!disk )quota|credit balance|out of credits|billing/i;
const RATE_LIMIT = /rate.limit|resource.exhausted|too many requests|\(429\)/i;
/** Recognises short-term rate limits, which providers also call quotas. */
const SHORT = /per.?min|\b[RT]PM\b|retry in [\d.]+ ?m?s\b/i;
const LONGEST_RATE_LIMIT_MS = 5 * 60_000;
/**
 * Paths are removed before matching, so that `src/billing/quota.ts` is not read as a quota error.
 */
const PATH = /[\w.@-]{1,100}(?:[\\/]+[\w.@-]+)+/g;

export function causeOf({ message, status, resetsAt, otherwise }: AgentError): FailureCause {
  if (otherwise === 'tools-denied') return otherwise;
  if (resetsAt || status === 402) return 'usage-limit';
  const words = message.replace(PATH, '');
  const usage = USAGE_LIMIT.test(words);
  if (usage || status === 429 || RATE_LIMIT.test(words)) {
    if ((delayIn(message) ?? 0) > LONGEST_RATE_LIMIT_MS) return 'usage-limit';
    return usage && !SHORT.test(message) ? 'usage-limit' : 'rate-limit';
  }
  return status === 401 || NOT_LOGGED_IN.test(words) ? 'not-logged-in' : otherwise;
}

export function failure({ title, login }: AgentIdentity, error: AgentError): JobEnd {
  const cause = causeOf(error);
  const said = error.message.replace(/\s+/g, ' ').trim();
  const message = {
    'not-logged-in': `${title} is not logged in. To log in, ${login}. It said: ${said}`,
    'rate-limit': `${title} reached a rate limit. It said: ${said}`,
    'usage-limit': `${title} reached a usage limit. It said: ${said}`,
    'api-error': `${title} could not get an answer from its model: ${said}`,
    'tools-denied': `${title} was denied every tool that it tried: ${said}`,
    crash: `${title} did not finish: ${said}`,
  }[cause];
  const reset = new Date(
    error.resetsAt ? error.resetsAt * 1000 : Date.now() + (delayIn(said) ?? NaN),
  );
  const isKnown = cause.endsWith('-limit') && !Number.isNaN(reset.getTime());
  return { kind: 'failed', cause, message, ...(isKnown && { resetsAt: reset.toISOString() }) };
}
