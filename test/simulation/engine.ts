import { Stopped, TaskFailure } from '../../src/engine/run/context/failure';
import { decide } from '../../src/engine/run/core/decide';
import type { Event } from '../../src/engine/run/core/events';
import { apply, fold } from '../../src/engine/run/core/fold';
import type { RunState, TaskState } from '../../src/engine/run/core/state';
import type { Effects } from '../../src/engine/run/driver/effects';
import { Loop } from '../../src/engine/run/driver/loop';
import { demand, Violation } from './auditor';
import { completionOf, landingOf, stamped } from './events';
import { Crash, statusOf, type World } from './world';

const LONGEST_LIFE = 20_000;

/** One life of an engine: the real loop, with made-up git and agents as its effects. */
export class Engine implements Effects {
  readonly state: RunState;
  private readonly loop: Loop;
  /** Each wakes an effect that is under way. The world chooses which goes on next. */
  private readonly paused = new Set<() => void>();
  private ended = false;
  /** The loop would handle a crash or a broken rule as any error, so they are kept from it. */
  private fatal: Error | undefined;
  private steps = 0;

  constructor(private readonly world: World) {
    this.state = fold(world.log.map(world.fault.misread));
    const decideNext = (state, activity) => {
      const action = world.fault.decide(decide, state, activity);
      this.guarded(() => (action ? this.count() : this.auditWait()), false);
      return action;
    };
    this.loop = new Loop(this, () => (this.ended = true), decideNext);
  }

  /** Until the run succeeds or halts. It throws at a crash. */
  async drive(): Promise<void> {
    const { world, paused, loop } = this;
    for (loop.advance(); ; this.count()) {
      await new Promise(setImmediate);
      if (this.fatal) throw this.fatal;
      if (this.ended) return;
      demand(paused.size > 0, 'the run waits for nothing');
      const next = world.random.pick([...paused, ...world.atWork()]);
      if (typeof next !== 'function') world.advance(next);
      else if (paused.delete(next)) next();
      if (world.goesWrong(0.002)) loop.cancel();
      if (world.goesWrong(0.1)) this.guarded(() => world.mayCrash(), false);
    }
  }

  record(event: Event): void {
    this.guarded(() => apply(this.state, this.world.fault.misread(this.world.append(event))));
  }

  recordOrRemember(event: Event): void {
    apply(this.state, stamped(event, this.state.seq + 1));
  }

  fullDisk = () => (this.world.diskIsFull ? 'The disk is full.' : null);
  hideSecrets = (text) => text;
  startFor = ({ task }) => ({ folder: `/repo/worktrees/${task.id}`, base: this.state.tipSha });
  stop = () => {};

  async openWorktree() {
    await this.pause();
    if (this.world.goesWrong(0.02)) throw new TaskFailure('setup_failed', 'setup');
  }

  async launchAgent({ task, slot }, capUSD) {
    if (this.loop.activity.stopping) throw new Stopped();
    this.guarded(() => this.world.launch(task, slot, capUSD));
  }

  async followAgent(task: TaskState, onProgress) {
    const agent = this.world.agentOf(task);
    do {
      await this.pause();
      agent.stopAsked ||= this.loop.activity.stopping;
      onProgress(statusOf(agent));
    } while (!agent.end);
    await this.pause();
    return statusOf(agent);
  }

  async complete(task: TaskState, { costUSD }) {
    this.record(completionOf(this.state, task, costUSD));
  }

  async land(task: TaskState) {
    const { world, state } = this;
    const task_id = task.task.id;
    this.guarded(() => world.auditor.beganLanding());
    await this.pause();
    if (world.goesWrong(0.01))
      return this.record({ event: 'task.merge_aborted', task_id, reason: '' });
    if (world.goesWrong(0.05)) {
      const clash = { conflicting_paths: ['a'], index_stages: [], porcelain: 'UU a' };
      const where = { conflict_report_path: 'a.md', onto_sha: state.tipSha };
      return this.record({ event: 'task.merge_conflict', task_id, ...clash, ...where });
    }
    if (state.spec.config.planloom.verify) {
      await this.pause();
      if (this.loop.activity.stopping) return;
      if (world.goesWrong(0.08)) {
        const failure = { error_type: 'verify_failed', error_message: 'verify' } as const;
        const more = {
          actual_cost_usd: task.attemptUSD,
          carry: { base_sha: state.tipSha, tip_sha: null },
        };
        return this.record({ event: 'task.failed', task_id, ...failure, ...more });
      }
    }
    const sha = world.newCommit();
    const move = landingOf(state, task, sha);
    this.record(move);
    await this.pause();
    this.guarded(() => {
      world.moveBranch(task_id, sha);
      world.mayCrash();
    });
    await this.pause();
    this.record(move.then);
  }

  async finish(outcome) {
    if (this.loop.activity.error === null) this.record({ event: `run.${outcome}` });
    else this.recordOrRemember({ event: `run.${outcome}` });
  }

  private pause = () => new Promise<void>((wake) => this.paused.add(wake));
  private count = () => demand(++this.steps < LONGEST_LIFE, 'the run never ends');

  private auditWait(): void {
    const { landing, working } = this.loop.activity;
    const isSettled = ([id, { costUSD }]) => {
      const { status, reservation } = this.state.tasks.get(id);
      return status === 'running' && costUSD <= reservation.usd;
    };
    const calm = !landing && !this.world.diskIsFull && [...working].every(isSettled);
    if (calm) this.world.auditor.waited(working.size);
  }

  private guarded(change: () => void, rethrow = true): void {
    try {
      if (this.fatal) throw this.fatal;
      change();
    } catch (error) {
      if (error instanceof Crash || error instanceof Violation) {
        this.fatal = error;
        this.loop.close();
      }
      if (rethrow) throw error;
    }
  }
}
