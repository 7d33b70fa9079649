import { defaultAgent, inspectAgent, installedAgents } from '../../agents/inspect';
import { unique } from '../../base/collections';
import { describeProblem, messageOf } from '../../base/refusal';
import { headOf, openRepository, type Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { branchNames, branchObstacle } from '../proposing/branches';
import {
  asRunnerHasIt,
  checkImage,
  checkMachine,
  checkRunner,
  error,
  NO_AGENT,
  noCommit,
  ok,
  warning,
  type Finding,
} from '../proposing/machine';
import { readSettings } from '../proposing/settings';
import { suggestSetup } from '../proposing/suggest-setup';
import { checkPublishing } from '../publishing/target';
import { stateFolderOf } from '../storage/paths';
import { lockObstacle } from '../storage/runs';
import { describeAgent, describeSetupOffer } from '../view/describe-proposal';

/** The checks that a proposal makes of the machine, each with its result. */
export async function doctor(path: string): Promise<Finding[]> {
  let repository: Repository;
  try {
    repository = await openRepository(path);
  } catch (cause) {
    return [{ name: 'repository', ...error(messageOf(cause)) }];
  }
  const settings = readSettings(repository.checkout);
  const { config, errors, warnings } = settings;
  const mistakes = [...errors, ...warnings].map(describeProblem).join('\n');
  const publishing = await checkPublishing(repository);
  const lock = lockObstacle(stateFolderOf(repository));
  return [
    { name: 'repository', ...(await checkRepository(repository)) },
    {
      name: 'config',
      ...(mistakes ? (errors.length > 0 ? error : warning)(mistakes) : ok('No mistakes found.')),
    },
    // If the config has errors, its choice of agents and runner cannot be trusted.
    ...(errors.length > 0 ? [] : await agentFindings(config, repository.checkout)),
    ...(errors.length > 0 ? [] : await runnerFindings(config, repository.checkout)),
    { name: 'lock', ...(lock ? error(lock) : ok('No run holds this repository.')) },
    ...(await checkMachine(repository, settings)),
    { name: 'setup', ...(await checkSetup(repository, config)) },
    { name: 'pull requests', ...(publishing.works ? ok : warning)(publishing.message) },
  ];
}

async function checkRepository(repository: Repository) {
  const { git, checkout } = repository;
  if (!(await headOf(git))) return error(noCommit(repository));
  const obstacle = branchObstacle(await branchNames(repository));
  return obstacle ? error(obstacle) : ok(`${checkout}, ${await git.run(['version'])}`);
}

async function checkSetup(repository: Repository, config: Config) {
  const suggested = await suggestSetup(repository, config);
  return suggested
    ? warning(describeSetupOffer(suggested))
    : ok(config.planloom.setup ?? 'No lockfile asks for one.');
}

async function agentFindings(config: Config, checkout: string): Promise<Finding[]> {
  const chosen = defaultAgent(config);
  const names = unique([
    ...(chosen ? [chosen] : []),
    ...Object.keys(config.planloom.agents),
    ...installedAgents(config),
  ]);
  const agents = await Promise.all(names.map((name) => inspectAgent(name, config, checkout)));
  return [
    ...(chosen ? [] : [{ name: 'agent', ...error(NO_AGENT) }]),
    ...agents
      .map((found) => asRunnerHasIt(config, found))
      .map((agent) => ({
        name: `agent ${agent.name}`,
        ...(agent.problem
          ? (agent.name === chosen ? error : warning)(agent.problem)
          : ok(describeAgent(agent).join(' '))),
      })),
  ];
}

async function runnerFindings(config: Config, checkout: string): Promise<Finding[]> {
  const found = await checkRunner(config, checkout);
  if (found.some(({ status }) => status === 'error')) return found;
  return [...found, ...(await checkImage(config))];
}
