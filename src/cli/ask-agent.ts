// Commands import this file only when `--agent` is given, because it loads all of `api/runs`.
import { adviseOnEdges, adviseOnMode, type AdviceRequest } from '../engine/api/runs';
import { interruptible } from './command';
import { styled, tell } from './output/terminal';
import type { OpenPlan } from './plan';

/** Asks an agent for its read-only opinion, and says what it is doing meanwhile. */
function askAgent<T>(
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

export const askAboutEdges = (plan: OpenPlan, agent: string) =>
  askAgent(plan, agent, adviseOnEdges);

export const askAboutMode = (plan: OpenPlan, agent: string) => askAgent(plan, agent, adviseOnMode);
