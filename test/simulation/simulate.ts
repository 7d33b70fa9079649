import { Refusal } from '../../src/engine/base/refusal';
import { planResume, supersededBy, type Fate } from '../../src/engine/run/core/resume';
import { taskIn, tasksWith, type RunState } from '../../src/engine/run/core/state';
import { seeded } from '../support/random';
import { advance } from './agents';
import { Engine } from './engine';
import { startOf } from './events';
import { NO_FAULT, type Fault } from './faults';
import { demand } from './rules';
import { editedSpec, randomSpec } from './specs';
import { answerWaiting } from './user';
import { Crash, DiskFull, World } from './world';

/** After this many halts and crashes nothing goes wrong any more, and the run must succeed. */
const TROUBLED_LIVES = 8;
/** An agent of a troubled life may still fail the first calm one. */
const CALM_LIVES = 3;

/** Takes a random plan through failures, crashes and resumes to its end. Gives the log. */
export async function simulate(
  seed: number,
  fault: Partial<Fault> = {},
  spec = randomSpec,
  trouble?: number,
) {
  const world = new World(seeded(seed), { ...NO_FAULT, ...fault });
  const { log, random } = world;
  world.trouble = trouble ?? world.trouble;
  try {
    for (
      let life = 0;
      log.at(-1)?.event !== 'run.succeeded' || world.auditor.steering.unanswered.size > 0;
      life++
    ) {
      // Each wait for a person may take a life of its own.
      const waits = log.filter(
        ({ event, reason }) => event === 'run.halting' && reason === 'waiting',
      ).length;
      demand(life - waits < TROUBLED_LIVES + CALM_LIVES && waits < 100, 'the run never succeeds');
      if (life === TROUBLED_LIVES) world.trouble = 0;
      try {
        if (life === 0) world.append(startOf(spec(random)));
        const engine = new Engine(world);
        if (life === 0 || resume(world, engine)) await engine.drive();
      } catch (error) {
        if (!(error instanceof Crash || error instanceof DiskFull)) throw error;
      }
      world.diskIsFull = false;
      for (const agent of world.atWork()) {
        if (world.goesWrong(0.1)) agent.end = 'lost';
        while (!agent.end && random.chance(0.6)) advance(world, agent);
      }
    }
  } catch (error) {
    const last = log.slice(-25).map(({ event, task_id = '' }) => `${event} ${task_id}`.trim());
    error.message = `Seed ${seed}: ${error.message}\nReplay it with PLANLOOM_SEED=${seed}. The log ends: ${last.join(', ')}`;
    throw error;
  }
  return log;
}

/** `run/resume.ts` around the real `planResume`, with a user who chooses at random. */
function resume(world: World, engine: Engine): boolean {
  const { random } = world;
  const { state } = engine;
  if (state.moving && world.branch.includes(state.moving.to_sha)) engine.record(state.moving.then);

  // A user whose change must wait for a review in flight takes it back.
  const inReview = [...state.agenda.tasks('withJob')].some(({ status }) => status !== 'running');
  world.onDisk = changeMadeTo(world, state, inReview);
  const next = world.onDisk === state.spec ? undefined : world.onDisk;
  const superseded = supersededBy(state, next);
  const fates = new Map<string, Fate>();
  for (const task of tasksWith(state, 'running')) {
    const [agent, replaced] = [world.agentOf(task), superseded.has(task.task.id)];
    // The resume is refused while an agent is at work on its old text, so its user waits.
    while (replaced && agent && !agent.end) advance(world, agent);
    const cutShort = agent && (replaced || agent.end === 'lost' || agent.end === 'stopped');
    const kind = cutShort ? 'interrupted' : agent ? 'adoptable' : 'unstarted';
    fates.set(task.task.id, { kind, costUSD: agent?.costUSD });
  }

  const idsOf = (status) =>
    tasksWith(state, status).flatMap(({ task, accepted }) => (accepted ? [] : task.id));
  const most = (ids: string[]) => ids.filter(() => !world.goesWrong(0.1));
  const interrupted = [...fates].flatMap(([id, { kind }]) => (kind === 'interrupted' ? id : []));
  interrupted.push(...idsOf('interrupted'));
  const unresolved = idsOf('conflict').filter(() => random.chance(0.5));
  const choices = {
    retry: most([...idsOf('failed'), ...unresolved]),
    confirmInterrupted: most(interrupted),
    keepPartial: random.chance(0.3),
    goOn: [...interrupted, ...idsOf('failed')].filter(() => world.goesWrong(0.2)),
  };
  const answered = [
    ...superseded,
    ...choices.retry,
    ...choices.confirmInterrupted,
    ...choices.goOn,
  ];
  const mayGoOn = [...interrupted, ...unresolved].every((id) => answered.includes(id));
  const findings = { fates, superseded, unresolved: new Map(unresolved.map((id) => [id, ''])) };
  let plan;
  try {
    plan = world.fault.planResume(planResume, state, findings, choices);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    demand(!mayGoOn, 'a resume is refused though every question is answered');
    return false;
  }
  demand(mayGoOn, 'a resume goes on with a question unanswered');

  engine.record({ event: 'run.resumed', feature_branch_sha: world.branch.at(-1) });
  for (const event of plan.events) engine.record(event);
  if (next) engine.record({ event: 'run.reapproved', spec: next, plan_copy: 'plan-2.md' });
  for (const task of [...plan.keep, ...plan.resolved].map((id) => taskIn(state, id))) {
    engine.recordWork(task, { actual_cost_usd: task.attemptUSD });
  }
  answerWaiting(world, state);
  return true;
}

function changeMadeTo(world: World, { spec: approved, halt }: RunState, inReview: boolean) {
  const spec = (!inReview && world.onDisk) || approved;
  const withBudgets = (budgets) => ({ ...spec, config: { ...spec.config, budgets } });
  if (world.trouble === 0) return withBudgets({});
  if (halt?.reason === 'budget' && world.random.chance(0.8)) {
    const { perRunUSD = 0, perSubagentUSD } = spec.config.budgets;
    return withBudgets({ perRunUSD: perRunUSD + world.random.int(1, 10), perSubagentUSD });
  }
  return !inReview && world.random.chance(0.25)
    ? editedSpec(world.random, spec, `${world.log.length}`)
    : spec;
}
