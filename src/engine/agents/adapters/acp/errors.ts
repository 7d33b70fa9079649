import { RequestError, type StopReason } from '@agentclientprotocol/sdk';
import { messageOf } from '../../../base/refusal';
import type { AgentError } from '../failures';

const AUTH_REQUIRED = -32000;

export const WHY_STOPPED: Record<Exclude<StopReason, 'end_turn'>, string> = {
  max_tokens: 'its context is full',
  max_turn_requests: 'it went round in a loop, or made as many requests as one turn may',
  refusal: 'its model refused to go on',
  cancelled: 'it cancelled its own turn',
};

export function errorOf(error: unknown): AgentError {
  if (!(error instanceof RequestError)) return { message: messageOf(error), otherwise: 'crash' };
  const { code, message, data } = error;
  return {
    message: data ? `${message} ${JSON.stringify(data)}` : message,
    // Some agents pass on their provider's status as the code.
    status: code === AUTH_REQUIRED ? 401 : code,
    otherwise:
      code > 0 || /API ?Error/.test(JSON.stringify(data ?? message)) ? 'api-error' : 'crash',
  };
}
