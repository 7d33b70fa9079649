// What the proposal and `doctor` find out about a runner that uses containers.
import type { AgentInfo } from '../../agents/agent';
import { defaultAgent, isAgentName } from '../../agents/inspect';
import { messageOf } from '../../base/refusal';
import { listOf } from '../../base/words';
import { hasSubmodules } from '../../git/submodules';
import { hostOf, hostSettings } from '../../jobs/runners/hosts/hosts';
import { missingInImage } from '../../jobs/runners/link';
import { programsFor } from '../../jobs/runners/programs';
import type { Config } from '../../plan/config/config';
import { error, ok, warning, type Finding } from './machine';

/** Makes nothing. With `local`, there is nothing to find. */
export async function checkRunner(config: Config, checkout: string): Promise<Finding[]> {
  try {
    const host = hostSettings(config);
    if (!host) return [];
    await hostOf(host).check();
    const unset = (host.env ?? []).filter((name) => process.env[name] === undefined);
    const verdicts = [
      ok(
        host.runner === 'docker'
          ? `The Docker engine answers, and has ${host.image}.`
          : `Context ${host.context} answers, and allows all that a run needs.`,
      ),
      unset.length > 0 && warning(`Tasks will not get ${listOf(unset, 'or')}: not set here.`),
      hasSubmodules(checkout) && warning('Submodules are empty in a container.'),
    ];
    return verdicts.flatMap((verdict) => (verdict ? { name: 'runner', ...verdict } : []));
  } catch (cause) {
    return [{ name: 'runner', ...error(messageOf(cause)) }];
  }
}

/** Starts one container, so it is for `doctor` alone. */
export async function checkImage(config: Config): Promise<Finding[]> {
  const host = hostSettings(config);
  if (!host) return [];
  const { agents, review } = config.planloom;
  const used = [defaultAgent(config), review?.agent].filter((name) => name !== undefined);
  const programs = new Set(['git']);
  for (const name of used.filter((agent) => isAgentName(agent, config))) {
    for (const program of programsFor(name, agents[name])) programs.add(program);
  }
  const quoted = (names: string[]) => names.map((name) => `"${name}"`);
  const verdict = await missingInImage(host, [...programs]).then(
    (missing) =>
      missing.length > 0
        ? error(`${host.image} has no ${listOf(quoted(missing), 'or')}.`)
        : ok(`${host.image} starts, and has ${listOf(['node', ...programs])}.`),
    (cause: unknown) => error(messageOf(cause)),
  );
  return [{ name: 'image', ...verdict }];
}

/** In a container, an agent has neither this machine's programs, nor its keys, nor its user. */
export function asRunnerHasIt(config: Config, agent: AgentInfo): AgentInfo {
  const { runner = 'local', runners } = config.planloom;
  if (runner === 'local') return agent;
  return {
    ...agent,
    problem: isAgentName(agent.name, config) ? null : agent.problem,
    billedKeys: agent.billedKeys.filter((key) => runners?.[runner]?.env?.includes(key)),
    permissions: agent.permissions.replace(/\bas you\b/, 'in its container'),
  };
}
