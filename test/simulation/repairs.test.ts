// Plans with the ordinary mistakes of real ones, which all succeed one task at a time. Here the
// outcome of a rebase or a check follows from what the commits hold, and is not left to chance.
import assert from 'node:assert/strict';
import { planResume } from '../../src/engine/run/core/resume';
import { tasksWith } from '../../src/engine/run/core/state';
import { turnOf, workOf } from '../../src/engine/run/core/task';
import { seeded } from '../support/random';
import { statusOf } from './agents';
import { conflictOn, Engine } from './engine';
import { startOf } from './events';
import { NO_FAULT } from './faults';
import { specOf, taskOf } from './specs';
import { Crash, World } from './world';

const SEEDS = Math.ceil(Number(process.env.PLANLOOM_SEEDS ?? 10_000) / 10);

function flawedSpec(random) {
  const tasks = [];
  for (let [id, size] = [1, random.int(2, 10)]; id <= size; id++) {
    const truth = tasks.filter(() => random.chance(0.3)).map((task) => task.id);
    const declared = truth.filter(() => random.chance(0.7));
    const flaws = {
      trueNeeds: truth,
      // What its agent does when a dependency is missing.
      reacts: random.pick(['writes', 'writes', 'needs', 'blocked', 'crashes']),
      sharesFile: random.chance(0.3),
      landsWith:
        id < size && random.chance(0.1)
          ? { id: String(random.int(id + 1, size)), why: '' }
          : undefined,
      isDraftRight: random.chance(0.7),
      draft: [],
      draftedNeeds: tasks.flatMap((task) => (random.chance(0.7) ? task.id : [])),
    };
    tasks.push(taskOf(String(id), declared, { mustReport: true, ...flaws }));
  }
  const planloom = {
    ...{ repair: true, verify: 'verify', retries: random.int(0, 2), verifySlots: random.int(1, 3) },
    ...{ startEarly: random.chance(0.5), drafts: random.chance(0.5) },
  };
  return specOf(tasks, random.int(2, 5), {
    planloom,
    budgets: { perRunUSD: 500, perSubagentUSD: 50 },
  });
}

/** What a commit holds of each task: sound work, broken work, or its draft. */
type Tree = Map<string, 'sound' | 'broken' | 'draft'>;

class ModelEngine extends Engine {
  private commit(tree: Tree) {
    const sha = this.world.newCommit();
    this.world.trees.set(sha, tree);
    return sha;
  }

  private treeAt = (sha): Tree => this.world.trees.get(sha) ?? new Map();
  private specOf = (id) => this.state.tasks.get(id).task;

  private missingFor({ task, started }) {
    const base = this.treeAt(started.base_sha);
    return task.trueNeeds.filter(
      (id) => !base.has(id) || (base.get(id) === 'draft' && !this.specOf(id).isDraftRight),
    );
  }

  private clashes({ task }, base, onto) {
    const isUnseen = (id) => !this.treeAt(base).has(id) && this.specOf(id).sharesFile;
    return task.sharesFile && [...this.treeAt(onto).keys()].some(isUnseen);
  }

  async borrow(base) {
    const { drafts } = await super.borrow(base);
    const layers = base.borrowed.map(({ task: { task }, work }) => [
      task.id,
      work ? this.treeAt(work.tip).get(task.id) : 'draft',
    ]);
    return { base_sha: this.commit(new Map([...this.treeAt(base.sha), ...layers])), drafts };
  }

  async openWorktree(task) {
    await this.pause();
    const { started, resolving } = task;
    const conflicts =
      turnOf(task).rebase && this.clashes(task, resolving.work.base, started.base_sha);
    return conflicts ? conflictOn(started.base_sha) : null;
  }

  async runAgent(task, launch, controls) {
    const status = await super.runAgent(task, launch, controls);
    const [needs, { reacts }] = [this.missingFor(task), task.task];
    if (needs.length === 0 || reacts === 'writes' || status.end.kind !== 'succeeded') return status;
    const agent = this.world.agentOf(task);
    if (reacts === 'crashes') Object.assign(agent, { end: 'failed', says: null });
    else Object.assign(agent, { says: 'blocked', needs: reacts === 'needs' ? needs : undefined });
    return statusOf(agent);
  }

  async collect(task, checks) {
    const work = await super.collect(task, checks);
    const own = this.missingFor(task).length === 0 ? 'sound' : 'broken';
    const tip = this.commit(new Map(this.treeAt(work.base)).set(task.task.id, own));
    return { ...work, tip, commits: [tip] };
  }

  async rebase(task, ahead) {
    await this.pause();
    const [onto, work, { id }] = [ahead ?? this.world.branch.at(-1), workOf(task), task.task];
    if (this.clashes(task, work.base, onto)) return conflictOn(onto);
    const tip = this.commit(new Map(this.treeAt(onto)).set(id, this.treeAt(work.tip).get(id)));
    return { kind: 'rebased', onto, tip, commits: [tip] };
  }

  passes = (sha) =>
    [...this.treeAt(sha)].every(([id, kind]) => {
      const { trueNeeds, landsWith } = this.specOf(id);
      return (
        kind === 'sound' &&
        [...trueNeeds, ...(landsWith ? [landsWith.id] : [])].every((other) =>
          this.treeAt(sha).has(other),
        )
      );
    });

  async check(action, signal) {
    const { world } = this;
    const isFlaky = !world.broken.has(`flaky ${action.sha}`) && world.random.chance(0.15);
    world.broken.set(`flaky ${action.sha}`, true);
    if (this.passes(action.sha) && !isFlaky) return super.check(action, signal);
    await this.pause();
    return { kind: 'failure', type: 'verify_failed', message: 'verify' };
  }

  /** Nobody is there. */
  actAsUser() {}
}

/** Runs the plan with nobody there. After a crash, it is resumed with no choices made. */
async function unattended(seed, crashes) {
  const world = Object.assign(new World(seeded(seed), NO_FAULT), { trouble: 0, trees: new Map() });
  world.append(startOf(flawedSpec(world.random)));
  world.mayCrash = () => {
    if (world.random.chance(crashes)) throw new Crash();
  };
  for (let life = 0; ; life++) {
    const engine = new ModelEngine(world);
    const { state } = engine;
    try {
      if (life > 0 && !state.outcome) {
        if (state.moving && world.branch.includes(state.moving.to_sha))
          engine.record(state.moving.then);
        const jobOf = (task) => (world.agentOf(task) ? statusOf(world.agentOf(task)) : null);
        const unresolved = new Map(tasksWith(state, 'conflict').map(({ task }) => [task.id, '']));
        const { events } = planResume(
          world.readState(),
          { tip: world.branch.at(-1), jobOf, unresolved },
          {},
          '',
        );
        for (const event of events) engine.loop.record(event);
      }
      await engine.drive();
      assert.equal(state.outcome, 'succeeded', state.halt?.message);
      assert.ok(world.branch.every(engine.passes), 'the branch moved to a tree that does not pass');
      return world.log;
    } catch (error) {
      if (error instanceof Crash) continue;
      const story = world.log.flatMap(({ event, task_id = '' }) =>
        event.includes('budget') ? [] : `${event} ${task_id}`,
      );
      throw new Error(`Seed ${seed}: ${error.message}\n${story.join(', ')}`, { cause: error });
    }
  }
}

describe('simulated plans with hidden dependencies, shared files, flaky checks and tests written first', function () {
  this.timeout(600_000);

  it(`succeed with repair and nobody there, over ${SEEDS} seeds, even through crashes`, async () => {
    const seen = new Set();
    for (let seed = 1; seed <= SEEDS; seed++) {
      for (const event of await unattended(seed, seed % 2 ? 0 : 0.02)) {
        for (const key of [
          'flaky',
          'landed_with',
          'needs',
          'after',
          'last_try',
          'conflicting_paths',
        ])
          if (event[key]) seen.add(key);
        if (event.drafts?.length) seen.add('drafts');
      }
    }
    assert.deepEqual([...seen].sort(), [
      'after',
      'conflicting_paths',
      'drafts',
      'flaky',
      'landed_with',
      'last_try',
      'needs',
    ]);
  });
});
