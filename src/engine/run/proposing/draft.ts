import { basename, join } from 'node:path';
import { defaultAgent, inspectAgent, runsScripts } from '../../agents/inspect';
import { unique } from '../../base/collections';
import { isError } from '../../base/diagnostic';
import { debug } from '../../base/log';
import { totalUSD } from '../../base/money';
import { problemsIn, Refusal, type Problem } from '../../base/refusal';
import { statusOf } from '../../git/changes';
import { headOf, type Repository } from '../../git/repository';
import { checkPlan } from '../../plan/check';
import { critiquePlan } from '../../plan/critique/critique-plan';
import { findRoot, planContext } from '../../plan/disk/context';
import { withDrafts } from '../../plan/drafts/drafts';
import type { Analysis, PlanContext } from '../../plan/graph/graph';
import { HUMAN } from '../../plan/graph/graph-task';
import { hashOf } from '../core/names';
import { supersededBy } from '../core/resume';
import { reviewsTasks, type Overrides, type RunSpec, type RunTask } from '../core/spec';
import type { RunState } from '../core/state';
import { problemOf, workOf, type TaskState } from '../core/task';
import { pushTarget, pushWarnings } from '../publishing/target';
import { stateFolderOf } from '../storage/paths';
import { lockObstacle } from '../storage/runs';
import type { Proposal } from '../view/proposal';
import {
  branchesToPush,
  branchNames,
  branchObstacle,
  chosenBranch,
  freeBranch,
  topicOfPlan,
} from './branches';
import { estimator, historyOf, reviewEstimateUSD, withExpectedTimes } from './estimates';
import { asRunnerHasIt, checkMachine, checkRunner, NO_AGENT, noCommit } from './machine';
import { forecastOf, repairOffer, reviewOffer, sessionOffer, speedOffer } from './offers';
import { runTasks, tasksNamedBy, withRunIds } from './run-tasks';
import { readSettings, withOverrides } from './settings';
import { suggestSetup } from './suggest-setup';
import { ignoredWarnings, nestedObstacles, runWarnings, unseenAmong } from './warnings';

const SHELL_CANNOT_REVIEW =
  'The shell agent only runs code blocks, so it cannot review. Name another under planloom.review.';

interface Inputs {
  repository: Repository;
  planFile: string;
  planText: string;
  overrides: Overrides;
  /** The run that this would resume. It keeps its base and its branch. */
  earlier?: RunState;
}

/**
 * Builds a proposal. Throws a `Refusal` with every error in the plan and the config or, if they
 * have none, with every problem on this machine.
 */
export async function draft(inputs: Inputs): Promise<Proposal> {
  const { repository, planFile, planText, overrides, earlier } = inputs;
  const { git, checkout } = repository;
  const settings = readSettings(checkout);
  const config = withOverrides(settings.config, overrides);
  // These git commands run while the plan is read.
  const asked = Promise.all([
    headOf(git),
    Promise.all([
      checkMachine(repository, { ...settings, config }),
      checkRunner(config, checkout),
    ]).then((both) => both.flat()),
    branchNames(repository),
    suggestSetup(repository, config),
  ]);
  // The status is awaited last: if it fails, as it does without git-lfs, a check explains why.
  const status = statusOf(git.with({ porcelain: true }), 'normal');
  // A refusal of the plan may come first, and then these are never awaited.
  for (const answer of [asked, status]) {
    answer.catch((error: unknown) => debug('A check for the proposal failed', error));
  }

  const inside = findRoot(planFile) === checkout;
  const located = planContext(inside ? planFile : join(checkout, basename(planFile))).context;
  const context: PlanContext = { ...located, config };
  const analysis = checkPlan(planText, context);
  const { plan, diagnostics } = analysis;
  const errors = [
    ...settings.errors,
    ...problemsIn(planFile, planText, diagnostics.filter(isError)),
  ];
  if (errors.length > 0) throw new Refusal(errors);

  const history = historyOf(repository);
  const estimateOf = estimator(history, config);
  const estimateFor = (agent: string) => estimateOf(agent).usd;
  const reviewUSD = (agent: string) => reviewEstimateUSD(history, estimateFor(agent));
  const defaults = { config, defaultAgent: defaultAgent(config) ?? '', estimateFor };
  const tasksOf = (version: Analysis, its: PlanContext) =>
    withDrafts(withExpectedTimes(runTasks(version, defaults), history), version, its);
  const planned = tasksOf(analysis, context);
  const { tasks, ...graph } = withRunIds({ ...analysis.graph, tasks: planned }, plan, earlier);
  const toRun = tasks.filter(
    ({ id, done }) => !done && earlier?.tasks.get(id)?.phase.kind !== 'landed',
  );
  const named = overrides.only && !earlier ? tasksNamedBy(overrides.only, tasks) : undefined;
  // With every task named, there is nothing to pause before.
  const only = named?.length === toRun.length ? undefined : named;
  const reviewer = config.planloom.review?.agent ?? HUMAN;
  const agentsOf = (some: RunTask[]) =>
    unique([...some.map(({ agent }) => agent), reviewer]).filter((name) => name !== HUMAN);
  const needed = agentsOf(toRun);
  // A landed task's agent is shown too, since a follow-up runs it under this approval.
  const names = agentsOf(tasks.filter(({ done }) => !done));
  const [[head, findings, taken, suggestedSetup], agents] = await Promise.all([
    asked,
    Promise.all(
      names
        .filter(Boolean)
        .map((name) =>
          inspectAgent(name, config, checkout).then((agent) => asRunnerHasIt(config, agent)),
        ),
    ),
  ]);
  const found = (level: string) =>
    findings.flatMap(({ status, message }) => (status === level ? message : []));
  const obstacles = [...found('error'), branchObstacle(taken, overrides.branch)].flatMap(
    (message): Problem[] => (message ? [{ message }] : []),
  );
  const problems = agents.map(({ name, problem }) => needed.includes(name) && problem);
  for (const message of [...problems, needed.includes('') && NO_AGENT]) {
    if (message) obstacles.push({ message, code: 'no-agent' });
  }
  obstacles.push(
    ...(await nestedObstacles(
      git,
      planFile,
      toRun.filter(({ agent }) => agent !== HUMAN),
    )),
  );
  if (runsScripts(reviewer)) obstacles.push({ message: SHELL_CANNOT_REVIEW });
  const request = { run: '', purpose: 'run', alongside: overrides.alongside } as const;
  const locked = !earlier && lockObstacle(stateFolderOf(repository), request);
  if (locked) obstacles.push({ message: locked, code: 'locked' });
  if (!head) throw new Refusal([{ message: noCommit(repository) }, ...obstacles]);
  if (obstacles.length > 0) throw new Refusal(obstacles);

  const title = plan.title ?? basename(planFile);
  const branch =
    earlier?.spec.branch ??
    (overrides.branch === undefined
      ? freeBranch(taken, topicOfPlan({ planFile, title }), graph)
      : await chosenBranch(repository, overrides.branch, graph));
  const baseBranch = earlier ? earlier.spec.baseBranch : head.branch;
  const wantsPush = graph.prStrategy && !overrides.noPullRequests;
  const target = wantsPush ? await pushTarget(repository, baseBranch) : null;
  const warned = diagnostics.filter(({ severity }) => severity === 'warning');
  const spec: RunSpec = {
    ...graph,
    title,
    checkout,
    planFile,
    planPath: inside ? (context.planPath ?? null) : null,
    planHash: hashOf(planText),
    configHash: settings.hash,
    overlaps: warned.filter(({ code }) => code === 'file-overlap').map(({ message }) => message),
    shared: plan.shared,
    tasks,
    baseSha: earlier ? earlier.spec.baseSha : head.sha,
    baseBranch,
    branch,
    config,
    overrides,
    include: settings.include,
    only,
    reviewEstimateUSD: reviewer === HUMAN ? undefined : reviewUSD(reviewer),
    push: target?.to ? { ...target.to, branches: branchesToPush(branch, graph) } : null,
  };
  const progress = progressOf(earlier, spec);
  const isForAgent = ({ id, agent, done }: RunTask) =>
    !done && agent !== HUMAN && (only?.includes(id) ?? true) && !progress.finished.includes(id);
  const forAgents = toRun.filter(isForAgent);
  const reviews =
    (reviewsTasks(config) ? forAgents.length : 0) + (config.planloom.review?.final ? 1 : 0);
  const estimateUSD =
    totalUSD([
      ...forAgents.map((task) => task.estimateUSD),
      reviews * (spec.reviewEstimateUSD ?? 0),
    ]) ?? 0;
  const offers = () => [
    ...speedOffer(
      {
        analysis,
        context,
        history,
        tasksOf: (...version) => tasksOf(...version).filter(isForAgent),
      },
      forAgents,
    ),
    ...repairOffer(spec, forAgents),
    ...reviewOffer(spec, forAgents, reviewUSD),
    ...sessionOffer(spec, forAgents),
  ];
  return {
    hash: hashOf(planText, spec),
    resumes: earlier?.run ?? null,
    planText,
    spec,
    agents,
    estimateUSD,
    // An agent that only reviews is left out, since its estimate is shown with the review.
    estimates: agents.flatMap(({ name }) =>
      needed.includes(name) && spec.tasks.some(({ agent }) => agent === name)
        ? estimateOf(name)
        : [],
    ),
    warnings: [
      ...settings.warnings,
      ...problemsIn(planFile, planText, warned),
      ...found('warning').map((message) => ({ message })),
      ...runWarnings(spec, toRun, estimateUSD),
      ...(await ignoredWarnings(git, spec, toRun)),
      ...(target?.foreign ? [{ message: `${target.foreign} Nothing is pushed.` }] : []),
      ...(await pushWarnings(repository, spec)),
    ],
    critique: critiquePlan(analysis, context),
    uncommitted: await unseenAmong(git, (await status).dirty, spec.planPath),
    suggestedSetup,
    ...progress,
    ...forecastOf(spec, forAgents, history),
    // A run that has started got these offers when it was first approved.
    offers: earlier ? [] : offers(),
  };
}

/**
 * The tasks of a started run whose work is still valid, so that no agent is paid to do them again.
 */
function progressOf(earlier: RunState | undefined, spec: RunSpec) {
  const superseded = earlier ? supersededBy(earlier, spec) : new Set();
  const kept = [...(earlier?.tasks.values() ?? [])].filter(({ task }) => !superseded.has(task.id));
  const idsOf = (fits: (task: TaskState) => unknown) =>
    kept.filter(fits).map(({ task }) => task.id);
  const isFinished = (task: TaskState) =>
    task.phase.kind === 'skipped' || (workOf(task) && !problemOf(task, 'failure'));
  return {
    landed: idsOf(({ phase }) => phase.kind === 'landed'),
    finished: idsOf((task) => task.phase.kind !== 'landed' && isFinished(task)),
  };
}
