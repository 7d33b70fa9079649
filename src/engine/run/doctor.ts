import { defaultAgent, inspectAgent } from '../agents/inspect';
import type { Config } from '../config/config';
import { headOf, openRepository, type Repository } from '../git/repository';
import { unique } from '../plan/graph/collections';
import { describeProblem, messageOf } from '../refusal';
import { describeAgent } from './describe';
import { stateFolderOf } from './places';
import { lockObstacle } from './proposing/lock-check';
import {
  checkIdentity,
  checkLfs,
  checkSigning,
  isInstalled,
  NO_AGENT,
  noCommit,
  remoteOf,
  suggestSetup,
} from './proposing/machine';
import { readSettings } from './proposing/settings';

export interface Finding {
  name: string;
  /** An error refuses a run. */
  status: 'ok' | 'warning' | 'error';
  message: string;
}

const judge =
  (level: Finding['status']) =>
  (name: string, problem: string | null, fine: string): Finding => ({
    name,
    status: problem ? level : 'ok',
    message: problem || fine,
  });
const [must, should] = [judge('error'), judge('warning')];

/** The checks that a proposal makes of the machine, each with its result. */
export async function doctor(path: string): Promise<Finding[]> {
  let repository: Repository;
  try {
    repository = await openRepository(path);
  } catch (error) {
    return [must('repository', messageOf(error), '')];
  }
  const { git, checkout } = repository;
  const { config, errors, warnings } = readSettings(checkout);
  const setup = suggestSetup(repository, config);
  const cannotPublish = !isInstalled('gh')
    ? 'gh was not found'
    : !(await remoteOf(repository)) && 'There is no remote';
  return [
    must(
      'repository',
      (await headOf(git)) ? null : noCommit(repository),
      `${checkout}, ${await git.run(['version'])}`,
    ),
    must('identity', await checkIdentity(repository), 'Git knows whom to commit as.'),
    must('signing', await checkSigning(repository), 'Commits need no prompt.'),
    (errors.length > 0 ? must : should)(
      'config',
      [...errors, ...warnings].map(describeProblem).join('\n'),
      'No mistakes found.',
    ),
    ...(await agentFindings(config, checkout)),
    must('lock', lockObstacle(stateFolderOf(repository)), 'No run holds this repository.'),
    should('lfs', checkLfs(repository), 'Nothing is missing for Git LFS.'),
    should(
      'setup',
      setup &&
        `There is a lockfile, but new worktrees get no dependencies. Set planloom.setup, for example to \`${setup}\`.`,
      config.planloom.setup ?? 'No lockfile asks for one.',
    ),
    should(
      'pull requests',
      cannotPublish
        ? `${cannotPublish}, so a run prints the commands for its pull requests.`
        : null,
      'gh and a remote are there.',
    ),
  ];
}

async function agentFindings(config: Config, checkout: string): Promise<Finding[]> {
  const chosen = defaultAgent(config);
  const names = unique([...(chosen ? [chosen] : []), ...Object.keys(config.planloom.agents)]);
  const agents = await Promise.all(names.map((name) => inspectAgent(name, config, checkout)));
  return [
    ...(chosen ? [] : [must('agent', NO_AGENT, '')]),
    ...agents.map((agent) =>
      (agent.name === chosen ? must : should)(
        `agent ${agent.name}`,
        agent.problem,
        describeAgent(agent).join(' '),
      ),
    ),
  ];
}
