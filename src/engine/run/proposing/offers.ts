import { runsScripts } from '../../agents/inspect';
import { formatCost } from '../../base/format';
import { BUILT_IN_AGENT_NAMES } from '../../plan/config/config-schema';
import { HUMAN } from '../../plan/graph/graph-task';
import { isInstalled } from '../../platform/environment';
import type { RunSpec, RunTask } from '../core/spec';
import type { Offer } from '../view/proposal';

/** A review reads where a task writes and tests, so it is guessed to cost this share of one. */
export const REVIEW_SHARE = 0.3;

export function reviewOffer(
  { config }: RunSpec,
  tasks: RunTask[],
  estimateFor: (agent: string) => number,
): Offer[] {
  const authors = tasks
    .map(({ agent }) => agent)
    .filter((agent) => agent !== HUMAN && !runsScripts(agent));
  if (config.planloom.review || authors.length === 0) return [];
  // Another vendor's model is less likely to share the author's blind spots.
  const installed = BUILT_IN_AGENT_NAMES.filter(
    (name) => !runsScripts(name) && isInstalled(config.planloom.agents[name]?.command?.[0] ?? name),
  );
  const agent = installed.find((name) => !authors.includes(name)) ?? installed[0];
  if (!agent) return [];
  const usd = authors.length * estimateFor(agent) * REVIEW_SHARE;
  return [
    {
      id: 'review',
      title: `Have ${agent} review each task`,
      detail: `Findings go back to the task's agent before it lands. Adds about ${formatCost(usd)}.`,
      settings: [{ path: ['planloom', 'review', 'agent'], value: agent }],
    },
  ];
}
