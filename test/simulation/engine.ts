import { Stopped, TaskFailure } from '../../src/engine/run/context/failure';
import { completion } from '../../src/engine/run/core/completion';
import { decide } from '../../src/engine/run/core/decide';
import type { Event } from '../../src/engine/run/core/events';
import { apply, fold } from '../../src/engine/run/core/fold';
import type { RunState, TaskState } from '../../src/engine/run/core/state';
import type { Effects } from '../../src/engine/run/driver/effects';
import { Loop } from '../../src/engine/run/driver/loop';
import { advance, statusOf } from './agents';
import { stamped } from './events';
import { demand, Violation } from './rules';
import { answerWaiting, sendAnything } from './user';
import { Crash, type World } from './world';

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
    const { world, paused, loop, state } = this;
    for (loop.advance(world.inbox); ; this.count()) {
      await new Promise(setImmediate);
      if (this.fatal) throw this.fatal;
      world.inbox = world.inbox.filter(({ id }) => !state.commands.has(id));
      if (this.ended) return;
      if (paused.size === 0) {
        demand(state.agenda.first('timed'), 'the run waits for nothing');
        world.now += 600_000;
        loop.advance(world.inbox);
        continue;
      }
      const next = world.random.pick([...paused, ...world.atWork()]);
      if (typeof next !== 'function') advance(world, next);
      else if (paused.delete(next)) next();
      if (world.goesWrong(0.002)) loop.cancel();
      if (world.goesWrong(0.01)) sendAnything(world, state);
      if (world.random.chance(0.05)) answerWaiting(world, state);
      if (world.inbox.length > 0) loop.advance(world.inbox);
      if (world.goesWrong(0.1)) this.guarded(() => world.mayCrash(), false);
    }
  }

  record(event: Event): void {
    this.guarded(() => apply(this.state, this.world.fault.misread(this.world.append(event))));
  }

  recordOrRemember(event: Event): void {
    // What is only remembered must not answer a command: the inbox would lose it.
    demand(!('command_id' in event), 'a command is answered, but not logged');
    apply(this.state, stamped(event, this.state.seq + 1));
  }

  now = () => this.world.now;
  fullDisk = () => (this.world.diskIsFull ? 'The disk is full.' : null);
  hideSecrets = (text) => text;

  startFor = ({ task, carry }, earlyBase) => ({
    folder: `/repo/worktrees/${task.id}`,
    base: carry?.base_sha ?? earlyBase ?? this.state.tipSha,
  });

  prepareWorktree(task, slot) {
    const others = this.world.atWork().filter(({ kind }) => kind === 'turn');
    const isFree = task.attempt === 0 && others.every((agent) => agent.slot !== slot);
    this.guarded(() => demand(isFree, 'a worktree or a slot in use is prepared'));
  }

  async openWorktree({ task }) {
    this.guarded(() => this.world.auditor.opened(task.task.id, task.carry !== null));
    await this.pause();
    if (this.world.goesWrong(0.02)) throw new TaskFailure('setup_failed', 'setup');
  }

  async launchTurn({ task, slot, signal }, capUSD) {
    if (signal.aborted) throw new Stopped();
    this.guarded(() => {
      this.world.launch(task, slot, capUSD);
      const told = task.turns.at(-1).told.map(({ text }) => text);
      this.world.auditor.steering.launched(task.task.id, told);
    });
  }

  async launchReview({ task, slot, signal }, capUSD) {
    await this.pause();
    if (signal.aborted) throw new Stopped();
    this.guarded(() => this.world.launch(task, slot, capUSD));
  }

  async follow(task: TaskState, signal, onProgress) {
    const agent = this.world.agentOf(task);
    if (!agent) return { state: 'lost', costUSD: 0, activity: null };
    do {
      await this.pause();
      agent.stopAsked ||= signal.aborted;
      onProgress(statusOf(agent));
    } while (!agent.end);
    await this.pause();
    return statusOf(agent);
  }

  async complete(task: TaskState, ending) {
    await this.pause();
    this.recordWork(task, ending);
  }

  recordWork(task: TaskState, ending): void {
    const { world, state } = this;
    const tip = world.newCommit();
    const missing = world.goesWrong(0.02) ? ['missing.txt'] : [];
    const work = {
      base: task.started?.base_sha ?? state.tipSha,
      tip,
      commits: [tip],
      hasMerges: false,
    };
    this.record(
      completion(state.run, task, { ...work, changed: task.task.writes, missing }, ending),
    );
  }

  async rebase(task: TaskState, ahead) {
    const { world } = this;
    const task_id = task.task.id;
    this.guarded(() => world.auditor.beganLanding());
    await this.pause();
    const onto = ahead ?? world.branch.at(-1);
    if (task.completed?.commit_shas.length === 0) return { onto, commits: [] };
    if (world.goesWrong(0.01))
      return this.rejection({ event: 'task.merge_aborted', task_id, reason: '' });
    if (!world.goesWrong(0.05)) return { onto, commits: [world.newCommit()] };
    const clash = { conflicting_paths: ['a'], index_stages: [], porcelain: 'UU a' };
    const where = { conflict_report_path: 'a.md', onto_sha: onto };
    return this.rejection({ event: 'task.merge_conflict', task_id, ...clash, ...where });
  }

  async verify(task: TaskState, rebased, _slot, signal) {
    const [sha] = rebased.commits;
    await this.pause();
    if (signal.aborted) throw new Stopped();
    if (!this.world.goesWrong(0.08)) {
      this.world.auditor.verified(sha);
      return rebased;
    }
    return this.rejection({
      event: 'task.failed',
      task_id: task.task.id,
      error_type: 'verify_failed',
      error_message: 'verify',
      actual_cost_usd: task.attemptUSD,
      carry: { base_sha: rebased.onto, tip_sha: sha },
    });
  }

  async move({ task }: TaskState, { onto, commits }) {
    const { world } = this;
    const [sha = onto] = commits;
    const then = {
      event: 'task.merged',
      task_id: task.id,
      feature_branch_sha_after_merge: sha,
      commit_shas: commits,
    } as const;
    if (commits.length > 0)
      this.record({ event: 'run.branch_moving', from_sha: onto, to_sha: sha, then });
    await this.pause();
    this.guarded(() => {
      demand(onto === world.branch.at(-1), 'a task lands on work that has not landed');
      if (commits.length === 0) return;
      world.auditor.landed(task.id, sha);
      world.branch.push(sha);
      world.mayCrash();
    });
    if (commits.length > 0) await this.pause();
    this.record(then);
    return true;
  }

  async finish(outcome) {
    if (this.loop.activity.error === null) this.record({ event: `run.${outcome}` });
    else this.recordOrRemember({ event: `run.${outcome}` });
  }

  private rejection = (event: Event) => ({ record: async () => this.record(event) });
  private pause = () => new Promise<void>((wake) => this.paused.add(wake));
  private count = () =>
    demand(++this.steps < 20_000 + 2000 * this.state.tasks.size, 'the run never ends');

  private auditWait(): void {
    const { queue, working } = this.loop.activity;
    if (queue.length > 0 || this.world.diskIsFull || working.size >= this.state.spec.concurrency)
      return;
    const isSettled = ([id, { costUSD }]) => {
      const { status, reservation } = this.state.tasks.get(id);
      return status === 'running' && costUSD <= reservation.usd;
    };
    if ([...working].every(isSettled)) this.world.auditor.waited(working.size);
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
