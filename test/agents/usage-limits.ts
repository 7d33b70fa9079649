import { SOON } from './wire';

/** How each provider refuses a subscription that is used up, as far as its agent's code shows. */
export const USAGE_LIMITS = {
  claude: {
    status: 429,
    error: { type: 'rate_limit_error', message: "This would exceed your account's rate limit." },
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': SOON,
      'x-should-retry': 'false',
    },
  },
  codex: {
    status: 429,
    error: { type: 'usage_limit_reached', message: 'The limit is reached', resets_at: SOON },
    headers: {
      'x-codex-primary-used-percent': 100,
      'x-codex-primary-window-minutes': 300,
      'x-codex-primary-reset-at': SOON,
    },
  },
  gemini: {
    status: 429,
    error: {
      status: 'RESOURCE_EXHAUSTED',
      message: 'You have exhausted your capacity on this model. Your quota will reset after 3s.',
      details: [
        {
          '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
          reason: 'QUOTA_EXHAUSTED',
          domain: 'cloudcode-pa.googleapis.com',
        },
        { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '3s' },
      ],
    },
  },
};
