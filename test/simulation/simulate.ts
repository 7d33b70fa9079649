import { Refusal } from '../../src/engine/base/refusal';
import { planResume, supersededBy } from '../../src/engine/run/core/resume';
import { tasksWith, type RunState } from '../../src/engine/run/core/state';
import { seeded } from '../support/random';
import { advance, statusOf } from './agents';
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

/** Takes a random plan through failures, crashes and resumes, and then merges it. Returns the log. */
export async function simulate(
  seed: number,
  fault: Partial<Fault> = {},
  spec = randomSpec,
  trouble?: number,
) {
  const world = new World(seeded(seed), { ...NO_FAULT, ...fault });
  const { log, random } = world;
  world.trouble = world.firstTrouble = trouble ?? world.trouble;
  try {
    for (
      let life = 0;
      log.at(-1)?.event !== 'run.succeeded' || world.auditor.steering.unanswered.size > 0;
      life++
    ) {
      // Each wait for a person may take a life of its own.
      const waits = log.filter(
        ({ event, reason }) => event === 'run.halting' && ['waiting', 'paused'].includes(reason),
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
    await mergeIntoBase(world);
  } catch (error) {
    const last = log.slice(-25).map(({ event, task_id = '' }) => `${event} ${task_id}`.trim());
    error.message = `Seed ${seed}: ${error.message}\nReplay it with PLANLOOM_SEED=${seed}. The log ends: ${last.join(', ')}`;
    throw Object.assign(error, { log });
  }
  return log;
}

/** Merges again after each conflict, failure or crash, while other people commit on the base. */
async function mergeIntoBase(world: World): Promise<void> {
  world.trouble = world.firstTrouble;
  world.base.push(world.newCommit());
  for (let life = 0; world.branch.length > 1 && world.log.at(-1).event !== 'run.merged'; life++) {
    demand(life <= TROUBLED_LIVES, 'the run is never merged');
    if (life === TROUBLED_LIVES) world.trouble = 0;
    const engine = new Engine(world);
    engine.loop.activity.merge = { tips: 'unread', end: null };
    await engine.drive().catch((error) => {
      if (!(error instanceof Crash)) throw error;
    });
    world.diskIsFull = false;
  }
  demand(world.base.includes(world.branch.at(-1)), 'a merged branch is not on the base');
}

/** Calls the real `planResume`, for a user who chooses at random. Returns false if it refuses. */
function resume(world: World, engine: Engine): boolean {
  const { random } = world;
  const { state } = engine;
  if (state.moving && world.branch.includes(state.moving.to_sha)) engine.record(state.moving.then);
  // A user whose change must wait for a running review takes it back.
  const inReview = [...state.agenda.tasks('withJob')].some(({ phase }) => phase.kind !== 'working');
  world.onDisk = changeMadeTo(world, state, inReview);
  const next = world.onDisk === state.spec ? undefined : world.onDisk;
  const superseded = supersededBy(state, next);
  const idsOf = (status) =>
    tasksWith(state, status).flatMap(({ task, phase }) =>
      phase.kind === 'accepted' ? [] : task.id,
    );
  const interrupted = idsOf('interrupted');
  for (const task of tasksWith(state, 'running')) {
    const agent = world.agentOf(task);
    // The resume is refused while an agent is at work on its old text, so its user waits.
    while (superseded.has(task.task.id) && agent && !agent.end) advance(world, agent);
    if (['lost', 'stopped'].includes(agent?.end)) interrupted.push(task.task.id);
  }
  const most = (ids: string[]) => ids.filter(() => !world.goesWrong(0.1));
  const unresolved = idsOf('conflict').filter(() => random.chance(0.5));
  const choices = {
    retry: most([...idsOf('failed'), ...unresolved]),
    confirmInterrupted: most(interrupted),
    keepPartial: world.goesWrong(0.3),
    goOn: [...interrupted, ...idsOf('failed')].filter(() => world.goesWrong(0.2)),
  };
  const answered = [
    ...superseded,
    ...choices.retry,
    ...choices.confirmInterrupted,
    ...choices.goOn,
  ];
  // Instead of choosing for every task, the user may only have the agents resolve their conflicts.
  const tells = unresolved.flatMap((task) =>
    superseded.has(task) ? [] : { kind: 'tell', task, text: 'Resolve it' },
  );
  const isSteered = tells.length > 0 && world.goesWrong(0.5);
  const mayResume =
    isSteered || [...interrupted, ...unresolved].every((id) => answered.includes(id));
  const surroundings = {
    tip: world.branch.at(-1),
    jobOf: (task) => (world.agentOf(task) ? statusOf(world.agentOf(task)) : null),
    unresolved: new Map(unresolved.map((id) => [id, ''])),
    approved: next && { spec: next, plan_copy: 'plan-2.md' },
  };
  let plan;
  try {
    const now = new Date(world.now).toISOString();
    plan = world.fault.planResume(
      planResume,
      world.readState(),
      surroundings,
      isSteered ? tells : choices,
      now,
    );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const isCommandRefused = /has spent its|no work to accept|no agent to tell/.test(error.message);
    demand(
      !mayResume || isCommandRefused,
      `a resume is refused though every question is answered: ${error.message}`,
    );
    return false;
  }
  const isRepaired = (id) =>
    answered.includes(id) ||
    (unresolved.includes(id) && (next ?? state.spec).config.planloom.repair);
  demand(
    mayResume || [...interrupted, ...unresolved].every(isRepaired),
    'a resume continues with a question unanswered',
  );
  for (const event of plan.events) engine.loop.record(event);
  for (const command of plan.commands) world.send(command);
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
