import type { AdviceRequest } from '../engine/run/operations/advisor';
import { interruptible } from './interrupt';
import { styled, tell } from './output/terminal';
import type { OpenPlan } from './plan';

/** Asks an agent for its read-only opinion, and says what it is doing meanwhile. */
export function askAgent<T>(
  { text, context }: OpenPlan,
  agent: string,
  advise: (request: AdviceRequest) => Promise<T>,
): Promise<T> {
  tell([`Asking ${agent}, read-only.`]);
  let told: string | null = null;
  return interruptible((signal) =>
    advise({
      text,
      context,
      agent,
      signal,
      onProgress({ activity }) {
        if (activity && activity !== told) tell([[styled('dim', `  ${activity}`)]]);
        told = activity;
      },
    }),
  );
}
