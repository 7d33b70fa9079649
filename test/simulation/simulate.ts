import { Refusal } from '../../src/engine/base/refusal';
import { planResume, supersededBy, type Fate } from '../../src/engine/run/core/resume';
import { taskIn, tasksWith, type RunState } from '../../src/engine/run/core/state';
import { seeded } from '../support/random';
import { demand } from './auditor';
import { Engine } from './engine';
import { completionOf, startOf } from './events';
import { NO_FAULT, type Fault } from './faults';
import { editedSpec, randomSpec } from './specs';
import { Crash, DiskFull, World } from './world';

/** After this many halts and crashes nothing goes wrong any more, and the run must succeed. */
const TROUBLED_LIVES = 8;
/** An agent of a troubled life may still fail the first calm one. */
const CALM_LIVES = 2;

/** Takes a random plan through failures, crashes and resumes to its end. Gives the log. */
export async function simulate(seed: number, fault: Partial<Fault> = {}) {
  const world = new World(seeded(seed), { ...NO_FAULT, ...fault });
  const { log, random } = world;
  try {
    for (let life = 0; log.at(-1)?.event !== 'run.succeeded'; life++) {
      demand(life < TROUBLED_LIVES + CALM_LIVES, 'the run never succeeds');
      if (life === TROUBLED_LIVES) world.trouble = 0;
      try {
        if (life === 0) world.append(startOf(randomSpec(random)));
        const engine = new Engine(world);
        if (life === 0 || resume(world, engine)) await engine.drive();
      } catch (error) {
        if (!(error instanceof Crash || error instanceof DiskFull)) throw error;
      }
      world.diskIsFull = false;
      for (const agent of world.atWork()) {
        if (world.goesWrong(0.1)) agent.end = 'lost';
        while (!agent.end && random.chance(0.6)) world.advance(agent);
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

  world.onDisk = changeMadeTo(world, state);
  const next = world.onDisk === state.spec ? undefined : world.onDisk;
  const superseded = supersededBy(state, next);
  const fates = new Map<string, Fate>();
  for (const task of tasksWith(state, 'running')) {
    const [agent, replaced] = [world.agentOf(task), superseded.has(task.task.id)];
    // The resume is refused while an agent is at work on its old text, so its user waits.
    while (replaced && agent && !agent.end) world.advance(agent);
    const cutShort = agent && (replaced || agent.end === 'lost' || agent.end === 'stopped');
    const kind = cutShort ? 'interrupted' : agent ? 'adoptable' : 'unstarted';
    fates.set(task.task.id, { kind, costUSD: agent?.costUSD });
  }

  const idsOf = (status) => tasksWith(state, status).map(({ task }) => task.id);
  const most = (ids: string[]) => ids.filter(() => !world.goesWrong(0.1));
  const interrupted = [...fates].flatMap(([id, { kind }]) => (kind === 'interrupted' ? id : []));
  interrupted.push(...idsOf('interrupted'));
  const unresolved = idsOf('conflict').filter(() => random.chance(0.5));
  const choices = {
    retry: most([...idsOf('failed'), ...unresolved]),
    confirmInterrupted: most(interrupted),
    keepPartial: random.chance(0.3),
  };
  const answered = [...superseded, ...choices.retry, ...choices.confirmInterrupted];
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
    engine.record(completionOf(state, task, task.attemptUSD));
  }
  return true;
}

function changeMadeTo(world: World, { spec: approved, halt }: RunState) {
  const spec = world.onDisk ?? approved;
  const withBudgets = (budgets) => ({ ...spec, config: { ...spec.config, budgets } });
  if (world.trouble === 0) return withBudgets({});
  if (halt?.reason === 'budget' && world.random.chance(0.8)) {
    const { perRunUSD = 0, perSubagentUSD } = spec.config.budgets;
    return withBudgets({ perRunUSD: perRunUSD + world.random.int(1, 10), perSubagentUSD });
  }
  return world.random.chance(0.25) ? editedSpec(world.random, spec, `${world.log.length}`) : spec;
}
