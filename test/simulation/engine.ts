import { entryOf } from '../../src/engine/base/collections';
import { fixable, Stopped, TaskFailure } from '../../src/engine/run/context/failure';
import { decide } from '../../src/engine/run/core/decide';
import type { Event } from '../../src/engine/run/core/events';
import { apply } from '../../src/engine/run/core/fold';
import type { RunState } from '../../src/engine/run/core/state';
import { turnOf, workOf, type TaskState } from '../../src/engine/run/core/task';
import type { Effects, Log } from '../../src/engine/run/driver/effects';
import { Loop } from '../../src/engine/run/driver/loop';
import { advance, statusOf } from './agents';
import { stamped } from './events';
import { demand, Violation } from './rules';
import { shaOf } from './specs';
import { answerWaiting, sendAnything } from './user';
import { Crash, DiskFull, type World } from './world';

const STAGES = [{ path: 'a', stage: 2, mode: '100644', sha: shaOf(0) }];
export const conflictOn = (onto) => ({ kind: 'conflict', onto, stages: STAGES, porcelain: 'UU a' });

/** One life of an engine: the real loop, with made-up git and agents as its effects. */
export class Engine implements Effects, Log {
  readonly state: RunState;
  readonly loop: Loop;
  /** Each wakes an effect that is under way. The world chooses which continues next. */
  private readonly paused = new Set<() => void>();
  private ended = false;
  /** The loop would handle a crash or a broken rule like any error, so they are kept from it. */
  private fatal: Error | undefined;
  private steps = 0;

  constructor(readonly world: World) {
    this.state = world.readState();
    const decideNext = (state, activity) => {
      const action = world.fault.decide(decide, state, activity);
      this.guarded(() => (action ? this.count() : this.auditWait()), false);
      return action;
    };
    this.loop = new Loop(this, this, () => (this.ended = true), decideNext);
  }

  /** Runs until the run succeeds or halts, or the merge ends. It throws at a crash. */
  async drive(): Promise<void> {
    const { world, paused, loop, state } = this;
    for (loop.advance(world.inbox); ; this.count()) {
      await new Promise(setImmediate);
      if (this.fatal) throw this.fatal;
      demand(!loop.cause || loop.cause instanceof DiskFull, `the engine fails: ${loop.cause}`);
      world.inbox = world.inbox.filter(({ id }) => !state.commands.has(id));
      if (this.ended) return;
      if (paused.size === 0) {
        const isLimited = Date.parse(state.finalReview.until) > loop.activity.now;
        demand(state.agenda.first('timed') || isLimited, 'the run waits for nothing');
        world.now += 600_000;
        loop.advance(world.inbox);
        continue;
      }
      const next = world.random.pick([...paused, ...world.atWork()]);
      if (typeof next !== 'function') advance(world, next);
      else if (paused.delete(next)) next();
      if (world.goesWrong(0.002)) loop.cancel();
      if (world.goesWrong(0.1)) this.guarded(() => world.mayCrash(), false);
      if (loop.activity.merge) {
        if (world.goesWrong(0.1)) world.base.push(world.newCommit());
        continue;
      }
      this.actAsUser();
      if (world.inbox.length > 0) loop.advance(world.inbox);
    }
  }

  actAsUser(): void {
    const { world, state } = this;
    if (world.goesWrong(0.01)) sendAnything(world, state);
    if (world.random.chance(0.05)) answerWaiting(world, state);
  }

  record(event: Event): void {
    this.guarded(() => apply(this.state, this.world.fault.misread(this.world.append(event))));
  }

  recordOrRemember(event: Event): void {
    try {
      return this.record(event);
    } catch (error) {
      if (!(error instanceof DiskFull)) throw error;
    }
    // An event that is only remembered must not answer a command, or the inbox would lose it.
    demand(!('command_id' in event), 'a command is answered, but not logged');
    apply(this.state, stamped(event, this.state.seq + 1));
  }

  now = () => this.world.now;
  fullDisk = () => (this.world.diskIsFull ? 'The disk is full.' : null);
  hideSecrets = (text) => text;
  release() {}
  presentConflict = async () => 'a.md';
  finalMove = async () => null;
  finish = async () => {};

  hideInMessage = (text) => text;
  placeFor = ({ task }) => ({ folder: `/repo/worktrees/${task.id}`, canMove: true });

  shareBudget(shares) {
    this.guarded(() =>
      this.world.auditor.money.shared(shares.map(([{ task }, usd]) => [task.id, usd])),
    );
  }

  async borrow({ borrowed }) {
    await this.pause();
    const drafts = borrowed.flatMap(({ task: { task }, work }) =>
      work ? [] : { task_id: task.id, paths: task.writes },
    );
    return { base_sha: this.world.newCommit(), drafts };
  }

  async setAside({ task }, { base_sha: base }) {
    await this.pause();
    return { base, tip: this.world.newCommit(), commits: [], changed: task.writes };
  }

  async runFinalReview(launch, { signal }) {
    const { world, state } = this;
    const job = `final-${state.finalReview.count}`;
    if (launch) this.guarded(() => world.launchFinalReview(job, launch.capUSD));
    return this.follow(world.agents.get(job), { signal, onProgress() {} });
  }

  ownersOf = async (findings) =>
    findings.map(() => this.world.random.pick([null, ...this.state.tasks.keys()]));

  prepareWorktree(task, slot) {
    const others = this.world.atWork().filter(({ kind }) => kind === 'turn');
    const isFree = task.attempt === 0 && others.every((agent) => agent.slot !== slot);
    this.guarded(() => demand(isFree, 'a worktree or a slot in use is prepared'));
  }

  async openWorktree(task) {
    const { from, rebase, resolves } = turnOf(task);
    const isRequested = task.resolving?.conflict.stages.length > 0;
    this.guarded(() => this.world.auditor.opened(task.task.id, from !== null));
    await this.pause();
    if (this.world.goesWrong(0.02)) throw new TaskFailure('setup_failed', 'setup');
    return rebase &&
      (isRequested && resolves ? this.world.random.chance(0.7) : this.world.goesWrong(0.1))
      ? conflictOn(task.started.base_sha)
      : null;
  }

  async runAgent(task: TaskState, launch, { signal, onProgress }) {
    const { world } = this;
    if (launch) {
      const isTurn = task.phase.kind === 'working';
      if (!isTurn) await this.pause();
      if (signal.aborted) throw new Stopped();
      this.guarded(() => {
        world.launch(task, launch.slot, launch.capUSD);
        if (isTurn)
          world.auditor.steering.launched(
            task.task.id,
            task.turns.at(-1).told.map(({ text }) => text),
          );
      });
    }
    return this.follow(world.agentOf(task), { signal, onProgress });
  }

  private async follow(agent, { signal, onProgress }) {
    if (!agent) return { state: 'lost', costUSD: 0, activity: null };
    do {
      await this.pause();
      agent.stopAsked ||= signal.aborted;
      onProgress(statusOf(agent));
    } while (!agent.end);
    await this.pause();
    return statusOf(agent);
  }

  /** The work may have a flaw, which is found only if the core asks for the check that looks for it. */
  async collect(task: TaskState, checks) {
    const { world, state } = this;
    const { id, writes } = task.task;
    await this.pause();
    const flaws = [
      world.auditor.isInConflict(id) && world.goesWrong(0.3) && 'resolution',
      world.auditor.hasBorrowed(id) && world.goesWrong(0.1) && 'borrowed',
      ...['markers', 'credentials'].filter(() => world.goesWrong(0.02)),
    ].filter(Boolean);
    const found = flaws.filter((flaw) => checks.includes(flaw));
    if (found.includes('resolution'))
      return { ...conflictOn(state.tipSha), rejection: 'a side is lost' };
    world.auditor.collected(
      id,
      flaws.filter((flaw) => !found.includes(flaw)),
    );
    if (found.length > 0) return fixable(task, 'flawed', found).failure;
    const [base, tip] = [task.started.base_sha, world.newCommit()];
    const missing = world.goesWrong(0.02) ? ['missing.txt'] : [];
    return {
      base,
      tip,
      commits: [tip],
      hasMerges: world.goesWrong(0.01),
      changed: writes,
      missing,
    };
  }

  async rebase(task: TaskState, ahead) {
    const { world } = this;
    this.guarded(() => world.auditor.beganLanding());
    await this.pause();
    const onto = ahead ?? world.branch.at(-1);
    if (workOf(task)?.commits.length === 0)
      return { kind: 'rebased', onto, tip: onto, commits: [] };
    return world.goesWrong(0.05) ? conflictOn(onto) : this.rebasedOn(onto);
  }

  async check({ check, sha }, signal) {
    const { world } = this;
    await this.pause();
    if (signal.aborted) throw new Stopped();
    if (check === 'clash') return null;
    // Most failures come back when the check is run again.
    const isBroken = entryOf(world.broken, `${check} ${sha}`, () => world.goesWrong(0.08));
    if ((isBroken && world.trouble > 0) || world.goesWrong(0.03)) {
      return {
        kind: 'failure',
        type: check === 'own' ? 'check_failed' : 'verify_failed',
        message: check,
      };
    }
    world.auditor.passedCheck(check, sha);
    return null;
  }

  async moveBranch(from, to, announce) {
    const { world } = this;
    announce();
    const { then } = world.log.at(-1);
    await this.pause();
    this.guarded(() => {
      demand(from === world.branch.at(-1), 'a task lands on work that has not landed');
      world.auditor.landed(then);
      world.branch.push(to);
      world.mayCrash();
    });
    await this.pause();
    return true;
  }

  async readTips() {
    const { world, state } = this;
    await this.pause();
    const [base, branch] = [world.base.at(-1), world.branch.at(-1)];
    const isHalfMoved = world.base.includes(state.merging?.verified_sha);
    const hasBranch = world.base.includes(branch);
    if (state.merging && !isHalfMoved && state.merging.index_stages.length === 0)
      this.record({ event: 'run.merge_dropped' });
    return { base, branch, hasBranch, isHalfMoved };
  }

  async rebaseOnBase({ base }, checks) {
    const { world, state } = this;
    await this.pause();
    const isBadlyResolved = state.merging.index_stages.length > 0 && world.goesWrong(0.3);
    if (isBadlyResolved && checks.includes('resolution'))
      return { ...conflictOn(base), rejection: 'a side is lost' };
    if (world.goesWrong(0.2)) return conflictOn(base);
    const rebased = this.rebasedOn(base);
    world.auditor.caughtUp(rebased, isBadlyResolved);
    return rebased;
  }

  async moveBoth(tips, to, announce) {
    const { world } = this;
    await this.pause();
    if (tips.base !== world.base.at(-1)) return null;
    if (!tips.isHalfMoved) {
      announce();
      this.guarded(() => world.auditor.merged(tips.base, to));
      world.base.push(to);
    }
    await this.pause();
    if (world.branch.at(-1) !== to) world.branch.push(to);
    await this.pause();
    return [];
  }

  private rebasedOn(onto) {
    const tip = this.world.newCommit();
    return { kind: 'rebased', onto, tip, commits: [tip] };
  }

  pause = () => new Promise<void>((wake) => this.paused.add(wake));

  private count = () =>
    demand(++this.steps < 20_000 + 2000 * this.state.tasks.size, 'the run never ends');

  private auditWait(): void {
    const { queue, working, merge } = this.loop.activity;
    if (
      merge ||
      this.loop.activity.finalReview ||
      queue.length > 0 ||
      this.world.diskIsFull ||
      working.size >= this.state.spec.concurrency
    )
      return;
    const isSettled = ([id, { costUSD }]) => {
      const { phase, reservation } = this.state.tasks.get(id);
      return phase.kind === 'working' && costUSD <= reservation.usd;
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
