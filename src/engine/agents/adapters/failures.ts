import type { FailureCause, JobEnd } from '../agent';

/** What a message about an agent's failure says of the agent. */
export interface AgentIdentity {
  title: string;
  /** Completes "To log in, …". */
  login: string;
}

/** An error in the agent's own words, with the HTTP status if it gave one. */
export interface AgentError {
  message: string;
  status?: number | null;
  /** What it is when neither words nor status say more. */
  otherwise: FailureCause;
}

const NOT_LOGGED_IN =
  /not logged in|\/login|(log|sign) ?in again|unauthorized|unauthenticated|authentication|invalid.{0,12}key|key (is )?not valid|set an auth method|(missing|must specify).*_API_KEY|token.{0,20}(expired|revoked)/i;
const USAGE_LIMIT =
  /(usage|rate|spend|session|weekly).limit|hit your.{0,20}limit|hour limit|quota|resource.exhausted|too many requests|credit balance|out of credits|billing/i;

export function causeOf({ message, status, otherwise }: AgentError): FailureCause {
  if (status === 429 || status === 402 || USAGE_LIMIT.test(message)) return 'usage-limit';
  if (status === 401 || NOT_LOGGED_IN.test(message)) return 'not-logged-in';
  return otherwise;
}

export function failure({ title, login }: AgentIdentity, error: AgentError): JobEnd {
  const cause = causeOf(error);
  const said = error.message.replace(/\s+/g, ' ').trim();
  const message = {
    'not-logged-in': `${title} is not logged in. To log in, ${login}. It said: ${said}`,
    'rate-limit': `${title} reached a rate limit. It said: ${said}`,
    'usage-limit': `${title} reached a usage limit. Retry the task when it has reset. It said: ${said}`,
    'api-error': `${title} could not get an answer from its model: ${said}`,
    'tools-denied': `${title} was denied every tool that it tried: ${said}`,
    crash: `${title} did not finish: ${said}`,
  }[cause];
  return { kind: 'failed', cause, message };
}
