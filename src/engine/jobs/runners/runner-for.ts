import type { Config } from '../../plan/config/config';
import type { Runner } from '../job';
import { localRunner } from '../launch';
import { ContainerRunner, type RunFacts } from './container-runner';
import { hostSettings } from './hosts/hosts';

export function runnerFor(config: Config, facts: Omit<RunFacts, 'longestJobMs'>): Runner {
  const host = hostSettings(config);
  const longestJobMs = config.concurrency.perSubagentTimeoutMs + config.planloom.killGraceMs;
  return host ? new ContainerRunner(host, { ...facts, longestJobMs }) : localRunner;
}
