import type { AgentInfo } from '../../agents/agent';
import { count, formatCost, formatDuration, listOf, tasksLabel } from '../../base/words';
import { hostSettings } from '../../jobs/runners/hosts/hosts';
import { CONFIG_FILE } from '../../plan/config/config';
import { HUMAN } from '../../plan/graph/graph-task';
import { quoteCommand } from '../../platform/shell';
import { runLimitUSD } from '../core/budget';
import { reviewsTasks, type RunSpec } from '../core/spec';
import type { Estimate, Forecast, Proposal } from './proposal';

export interface Fact {
  label: string;
  lines: string[];
}

/** What the approval page and the terminal both say of a proposal, besides its tasks. */
export function describeProposal({
  spec,
  agents,
  estimateUSD,
  estimates,
  forecast,
  speedUp,
  uncommitted,
}: Proposal): Fact[] {
  const { config, baseSha, baseBranch, include } = spec;
  const {
    setup,
    verify,
    retries,
    keepGoing,
    repair,
    verifySlots = 1,
    startEarly,
  } = config.planloom;
  const manual = spec.tasks.flatMap(({ id, agent, done }) => (agent === HUMAN && !done ? id : []));
  const toRun = spec.tasks.filter(({ done }) => !done);
  const base = `${baseBranch ?? 'the detached HEAD'} at ${baseSha.slice(0, 8)}`;
  const facts: Record<string, (string | false)[]> = {
    Mode: [
      `${spec.mode}, ${spec.concurrency > 1 ? 'up to ' : ''}${count(spec.concurrency, 'agent')} at a time. ${spec.modeReason}`,
    ],
    Branch: [`${spec.branch}, from ${base}. Your checkout is not touched.`],
    Runner: describeRunner(spec),
    Tasks: [
      spec.only
        ? `Only ${tasksLabel(spec.only)}. A task that turns out to be needed is added. The run then pauses, and a resume does the rest.`
        : false,
    ],
    Agents: agents.flatMap((agent) => {
      const { model, command, args = [] } = config.planloom.agents[agent.name] ?? {};
      const how = [
        model,
        command && quoteCommand(command),
        args.length > 0 && quoteCommand(args),
      ].filter(Boolean);
      const [first, ...rest] = describeAgent(agent);
      return [`${agent.name}${how.length > 0 ? ` (${how.join(', ')})` : ''}: ${first}`, ...rest];
    }),
    'Set-up': [
      setup ? `Runs in each worktree: ${setup}` : 'No setup command.',
      include.length > 0 && `Ignored files copied into each worktree: ${include.join(', ')}`,
    ],
    Verify: [
      verify ? `Runs before each landing: ${verify}` : 'No verify command: tasks land unchecked.',
      Boolean(verify) && verifySlots > 1 && `Up to ${verifySlots} tasks are verified at once.`,
    ],
    Notify: [
      config.planloom.notify
        ? `Runs when a task waits for you, and at the end: ${config.planloom.notify}`
        : false,
    ],
    Checks: toRun.flatMap(({ id, checks = [] }) =>
      checks.map((line) => `Task ${id} must pass: ${line}`),
    ),
    Together: toRun.flatMap(({ id, landsWith }) =>
      landsWith
        ? `Task ${id} lands with Task ${landsWith.id}, and verify judges them together: ${landsWith.why}`
        : [],
    ),
    Review: describeReview(spec),
    Manual: [
      manual.length > 0 &&
        `${tasksLabel(manual)}: the run waits until you mark ${manual.length > 1 ? 'each' : 'it'} done.`,
    ],
    Early: [
      Boolean(startEarly) &&
        "A task starts on its needs' work while that is still checked. If a need then changes, this can waste money.",
    ],
    Drafts: [describeDrafts(spec)],
    Cost: [
      `Estimated at ${formatCost(estimateUSD)}.`,
      ...estimates.map(describeEstimate),
      ...describeCaps(spec),
    ],
    Time: [forecast ? describeForecast(forecast) : describeFirstRun(speedUp)],
    Limits: [
      `Each agent is stopped after ${formatDuration(config.concurrency.perSubagentTimeoutMs)}.`,
      retries > 0 && `A failed task gets up to ${count(retries, 'more attempt')}.`,
      Boolean(repair) &&
        'A task that fails before the tasks written above it have landed gets one last try on top of them.',
      repair
        ? 'Failed checks, conflicts and crashes go back to the agent. A task that still fails waits for you, and the others continue.'
        : keepGoing
          ? 'After a failure, every task that does not depend on it finishes.'
          : 'A failure halts the run.',
    ],
    Push: [describePush(spec)],
    Uncommitted: [
      uncommitted.length > 0 && `The run will not see your changes in ${listOf(uncommitted)}.`,
    ],
  };
  return Object.entries(facts)
    .map(([label, lines]) => ({ label, lines: lines.filter((line) => line !== false) }))
    .filter(({ lines }) => lines.length > 0);
}

export const describeAgent = ({ permissions, billedKeys, capCaveat }: AgentInfo) => [
  permissions,
  ...(billedKeys.length > 0 ? [`It will bill ${listOf(billedKeys)}, from your environment.`] : []),
  ...(capCaveat ? [capCaveat] : []),
];

export const describeSetupOffer = (command: string) =>
  `There is a lockfile, but new worktrees get no dependencies. Set planloom.setup in ${CONFIG_FILE}, for example to \`${command}\`.`;

function describeEstimate({ agent, usd, source, tasks, capped }: Estimate): string {
  const basis = {
    config: 'as the config says',
    history: `the median of ${count(tasks, 'earlier task')} in this repository`,
    guess: 'a flat guess: no earlier task of its has a known cost',
    'no-model': 'since it calls no model',
  }[source];
  return `${formatCost(usd)} a task for ${agent}, ${basis}${capped ? ', lowered to the cap' : ''}.`;
}

function describeForecast({ wallMs, oneAtATimeMs, tasks }: Forecast): string {
  const [wall, serial] = [formatDuration(wallMs), formatDuration(oneAtATimeMs)];
  const against = wall === serial ? '' : `, against ${serial} one task at a time`;
  return `About ${wall}${against}, going by ${count(tasks, 'earlier task')} in this repository.`;
}

/** Such as "about 1.8× as fast as one task at a time". False if the gain is too small to mention. */
export const describeSpeedUp = (speedUp: number | null) =>
  speedUp !== null &&
  speedUp >= 1.05 &&
  `about ${speedUp.toFixed(1)}× as fast as one task at a time`;

function describeDrafts({ tasks }: RunSpec): string | false {
  const ids = tasks.flatMap(({ id, done, draftedNeeds }) => (draftedNeeds && !done ? id : []));
  return (
    ids.length > 0 &&
    `${tasksLabel(ids)} can start on drafts: code that the plan shows for unfinished tasks. A draft never lands, and a wrong one costs a repair.`
  );
}

function describeFirstRun(speedUp: number | null): string | false {
  const gain = describeSpeedUp(speedUp);
  return (
    gain && `Expect ${gain}, if the tasks take equally long. There is no earlier run to go by.`
  );
}

/** The spec of a proposal, with the tasks that its run has landed already marked as done. */
export const withLandedDone = ({ spec, landed }: Proposal): RunSpec => ({
  ...spec,
  tasks: spec.tasks.map((task) => ({ ...task, done: task.done || landed.includes(task.id) })),
});

/** The cap in tokens to offer, if some agent's model may have no price. */
export const capTokensOffer = ({ agents }: Pick<Proposal, 'agents'>) =>
  agents.find(({ suggestedCapTokens }) => suggestedCapTokens)?.suggestedCapTokens ?? null;

function describeReview({ config, reviewEstimateUSD = 0 }: RunSpec): (string | false)[] {
  const { agent, rounds = 0, final = false } = config.planloom.review ?? {};
  const ofTasks = reviewsTasks(config);
  if (agent === HUMAN) return [ofTasks && 'Each task waits for your review before it lands.'];
  const findings = `Findings go back up to ${count(rounds, 'time')}.`;
  return [
    ofTasks &&
      `${agent} reviews each task before it lands, for about ${formatCost(reviewEstimateUSD)} a review, beside the agents at work. ${findings}`,
    final && `${agent} reviews the whole result once every task has landed. ${findings}`,
  ];
}

function describeCaps({ config }: RunSpec): string[] {
  const { repair, retries } = config.planloom;
  const [run, agent = null] = [runLimitUSD(config), config.budgets.perSubagentUSD];
  if (run === null && agent === null)
    return [
      Object.values(config.planloom.agents).some(({ capTokens }) => capTokens)
        ? 'No cap is set in dollars.'
        : 'No cap is set: nothing limits what the agents spend.',
    ];
  return [
    run === null ? 'No cap on the whole run.' : `The run is capped at ${formatCost(run)}.`,
    agent === null ? 'No cap on one agent.' : `Each agent is capped at ${formatCost(agent)}.`,
    ...(agent !== null && (repair || retries > 0)
      ? ['That cap starts again with each retry, so a task can cost more.']
      : []),
  ];
}

function describePush({ push, prStrategy, overrides }: RunSpec): string {
  if (push) {
    const what = push.branches.length > 1 ? 'a pull request for each workstream' : 'a pull request';
    return `Pushes ${push.branches.join(', ')} to ${push.remote}, and opens ${what}.`;
  }
  return prStrategy && !overrides.noPullRequests
    ? 'Nothing is pushed: gh or a remote is missing, so the commands will be printed.'
    : 'Nothing is pushed.';
}

/**
 * Describes where the tasks run, in which image, and which files and variables they receive. Empty
 * for the `local` runner.
 */
function describeRunner({ config, include, workstreams }: RunSpec): string[] {
  const host = hostSettings(config);
  if (!host) return [];
  const { image, env = [], clientEnv } = host;
  const engine = clientEnv.DOCKER_CONTEXT ?? clientEnv.DOCKER_HOST;
  const where =
    host.runner === 'docker'
      ? [
          `docker: each task in a container of ${image}, on ${engine ?? 'your current Docker engine'}.`,
          host.args?.length && `Added to docker run: ${quoteCommand(host.args)}`,
        ]
      : [
          `kubernetes: each task in a Job of ${image}, in context ${host.context}, namespace ${host.namespace ?? 'as the context says'}.`,
          host.pod && `Merged into each pod: ${JSON.stringify(host.pod)}`,
        ];
  const inside = [
    'the repository with its history',
    'the plan',
    ...include,
    ...env.map((name) => `$${name}`),
    ...(host.runner === 'kubernetes' && host.secret ? [`the Secret ${host.secret}`] : []),
  ];
  const sharing = workstreams.filter(({ isolation }) => isolation === 'in-process');
  return [
    ...where,
    `What gets in: ${inside.join(', ')}. No other file or variable of yours does.`,
    sharing.length > 0 &&
      `A worktree cannot be shared there, so each task of ${listOf(sharing.map(({ id }) => id))} gets a clone of its own.`,
  ].filter((line) => typeof line === 'string');
}
