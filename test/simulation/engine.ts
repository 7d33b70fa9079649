import { passesCap, supervisorCapUSD } from '../../src/engine/run/core/budget';
import { decide, idleActivity, type Action } from '../../src/engine/run/core/decide';
import type { Event } from '../../src/engine/run/core/events';
import { apply, fold } from '../../src/engine/run/core/fold';
import type { RunState, TaskState } from '../../src/engine/run/core/state';
import { demand } from './auditor';
import { beginningOf, completionOf, landingOf, stamped } from './events';
import { DiskFull, type World } from './world';

/** Each `yield` is an `await` of the real engine: anything else may happen there. */
type Operation = Generator<void, void>;

const LONGEST_LIFE = 20_000;

/** One life of an engine: the loop of `run/loop.ts` around the real `decide`, with git made up. */
export class Engine {
  readonly state: RunState;
  private readonly activity = idleActivity();
  private readonly inHand = new Set<Operation>();
  private steps = 0;

  constructor(private readonly world: World) {
    this.state = fold(world.log);
  }

  record(event: Event): void {
    apply(this.state, this.world.append(event));
  }

  /** Until the run succeeds or halts. It throws at a crash. */
  drive(): void {
    const { world, activity, inHand } = this;
    for (this.advance(); !this.state.outcome; this.count()) {
      demand(inHand.size > 0, 'the run waits for nothing');
      const next = world.random.pick([...inHand, ...world.atWork()]);
      if ('end' in next) world.advance(next);
      else if (next.next().done && inHand.delete(next)) this.advance();
      if (world.goesWrong(0.002)) {
        activity.cancelled = true;
        this.advance();
      }
      if (world.goesWrong(0.1)) world.mayCrash();
    }
  }

  private count = () => demand(++this.steps < LONGEST_LIFE, 'the run never ends');

  private advance(): void {
    const { state, activity } = this;
    for (let action; (action = decide(state, activity)); this.count()) {
      try {
        this.perform(action);
      } catch (error) {
        this.giveUp(error);
      }
    }
    const isSettled = ([id, { costUSD }]) => {
      const { status, reservation } = state.tasks.get(id);
      return status === 'running' && costUSD <= reservation.usd;
    };
    const calm =
      !activity.landing && !this.world.diskIsFull && [...activity.working].every(isSettled);
    if (calm) this.world.auditor.waited(activity.working.size);
  }

  private giveUp(error: unknown): void {
    if (!(error instanceof DiskFull)) throw error;
    this.activity.error ??= 'The disk is full.';
  }

  private perform(action: Action): void {
    const { activity } = this;
    switch (action.kind) {
      case 'record':
        return this.recordOrRemember(action.event);
      case 'start':
      case 'adopt':
        return this.begin(this.work(action.task, action.slot, action.kind === 'start'), () =>
          activity.working.delete(action.task.task.id),
        );
      case 'land':
        activity.landing = action.task.task.id;
        return this.begin(this.land(action.task), () => (activity.landing = null));
      case 'stop':
        return void (activity.stopping = true);
      case 'finish':
        return this.recordOrRemember({ event: `run.${action.outcome}` });
    }
  }

  private recordOrRemember(event: Event): void {
    if (this.activity.error === null) this.record(event);
    else apply(this.state, stamped(event, this.state.seq + 1));
  }

  /** As with a promise, it runs at once up to its first wait, and its error arrives only later. */
  private begin(operation: Operation, putDown: () => void): void {
    const giveUp = this.giveUp.bind(this);
    const guarded = (function* () {
      try {
        yield* operation;
      } catch (error) {
        if (error instanceof DiskFull) yield;
        giveUp(error);
      }
      yield;
      putDown();
    })();
    this.inHand.add(guarded);
    guarded.next();
  }

  private *work(task: TaskState, slot: number, isNew: boolean): Operation {
    const { world, activity, state } = this;
    const task_id = task.task.id;
    const working = { slot, costUSD: null };
    activity.working.set(task_id, working);
    if (isNew) {
      this.record(beginningOf(state, task, slot));
      yield;
      if (activity.stopping)
        return this.record({ event: 'task.reset', task_id, reason: 'unstarted' });
      if (world.goesWrong(0.02)) return this.fail(task, 'setup_failed', 0, false);
      world.launch(task, slot, supervisorCapUSD(state));
    }
    const agent = world.agentOf(task);
    do {
      yield;
      agent.stopAsked ||= activity.stopping;
      working.costUSD = agent.costUSD;
      this.advance();
    } while (!agent.end);
    yield;

    const { end, costUSD } = agent;
    const overspent = end === 'over-cap' || (end === 'stopped' && task.overBudget);
    if (overspent || passesCap(state.spec.config, costUSD)) {
      this.fail(task, 'budget_exceeded', costUSD, false);
    } else if (end === 'timeout') {
      this.record({ event: 'task.timeout', task_id, timeout_ms: 1, killed_signal: 'SIGTERM' });
      this.fail(task, 'timeout', costUSD, false);
    } else if (end === 'stopped') {
      this.record({ event: 'task.interrupted', task_id, actual_cost_usd: costUSD });
    } else if (end === 'succeeded') this.complete(task, costUSD);
    else this.fail(task, 'crash', costUSD, end === 'failed');
  }

  private fail({ task }: TaskState, error_type, actual_cost_usd, mendable: boolean): void {
    const carry = mendable ? { carry: { base_sha: this.state.tipSha, tip_sha: null } } : {};
    const failure = { error_type, error_message: error_type, actual_cost_usd, ...carry };
    this.record({ event: 'task.failed', task_id: task.id, ...failure });
  }

  complete(task: TaskState, costUSD: number | null): void {
    this.record(completionOf(this.state, task, costUSD));
  }

  private *land(task: TaskState): Operation {
    const { world, state } = this;
    const task_id = task.task.id;
    world.auditor.beganLanding();
    yield;
    if (world.goesWrong(0.01))
      return this.record({ event: 'task.merge_aborted', task_id, reason: '' });
    if (world.goesWrong(0.05)) {
      const clash = { conflicting_paths: ['a'], index_stages: [], porcelain: 'UU a' };
      const where = { conflict_report_path: 'a.md', onto_sha: state.tipSha };
      return this.record({ event: 'task.merge_conflict', task_id, ...clash, ...where });
    }
    if (state.spec.config.planloom.verify) {
      yield;
      if (this.activity.stopping) return;
      if (world.goesWrong(0.08)) return this.fail(task, 'verify_failed', task.attemptUSD, true);
    }
    const sha = world.newCommit();
    const move = landingOf(state, task, sha);
    this.record(move);
    yield;
    world.moveBranch(task_id, sha);
    world.mayCrash();
    yield;
    this.record(move.then);
  }
}
