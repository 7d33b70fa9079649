import assert from 'node:assert';
import { Stopped } from '../context/failure';
import type { Action, Candidate, Rebased, Stage } from '../core/activity';
import { checksFor } from '../core/checks';
import {
  afterCheck,
  afterRebase,
  checkFailed,
  commandsToPass,
  landingOf,
  tipOf,
  verdictKey,
} from '../core/landing-queue';
import { conflictEvent } from '../core/outcomes';
import type { Driver } from './effects';
import { moveLogged, requireRoom } from './steps';

export type QueueAction = Action & {
  kind: 'enqueue' | 'check' | 'land' | 'reject' | 'drop' | 'read-tips';
};

/** Performs the decisions of `core/landing-queue.ts`, and keeps the queue that they read. */
export class LandingQueue {
  private readonly inFlight = new Map<Candidate, AbortController>();

  constructor(private readonly driver: Driver) {}

  perform(action: QueueAction): void {
    switch (action.kind) {
      case 'read-tips':
        return this.readTips();
      case 'enqueue':
        return this.enqueue(action);
      case 'check':
        return this.check(action);
      case 'land':
        return this.leave(action.candidate, this.land(action.candidate, action.rebased));
      case 'reject':
        return this.leave(action.candidate, this.reject(action.candidate, action.stage));
      case 'drop':
        action.candidate.dropped = true;
        return this.inFlight.has(action.candidate)
          ? this.inFlight.get(action.candidate)?.abort()
          : this.remove(action.candidate);
    }
  }

  /** The merge in progress, and the tips that it has read. */
  private get merge() {
    const { merge } = this.driver.activity;
    assert(
      merge && typeof merge.tips === 'object',
      'The whole run is queued only by a merge that has read the tips.',
    );
    return { merge, tips: merge.tips };
  }

  private readTips(): void {
    const { activity, effects, track } = this.driver;
    const { merge } = activity;
    if (!merge) return;
    merge.tips = 'reading';
    track(effects.readTips(), (tips) => (merge.tips = tips ?? 'unread'));
  }

  private enqueue({
    tasks,
    after,
    stage = { kind: 'rebasing' },
  }: Action & { kind: 'enqueue' }): void {
    const { state, activity, effects } = this.driver;
    const candidate: Candidate = {
      tasks,
      after,
      stage,
      judgedBy: commandsToPass(state, tasks),
      slot: null,
      flaky: [],
      leaving: false,
      dropped: false,
    };
    activity.queue.push(candidate);
    activity.hasQueuedBase ||= tasks.length === 0;
    if (stage.kind !== 'rebasing') return;
    this.advance(candidate, async () => {
      const parts: Rebased[] = [];
      for (const task of tasks.length > 0 ? tasks : [null]) {
        if (candidate.dropped) throw new Stopped();
        const result = await (task
          ? effects.rebase(task, parts.at(-1)?.tip ?? (after && tipOf(after)))
          : effects.rebaseOnBase(
              this.merge.tips,
              checksFor(state.spec.config, null, 'collecting'),
            ));
        if (result.kind === 'conflict') return { kind: 'rejected', problem: result, task };
        parts.push(result);
      }
      const whole = parts.reduce((a, b) => ({
        ...b,
        onto: a.onto,
        commits: [...a.commits, ...b.commits],
      }));
      return afterRebase(state, candidate, { ...whole, parts });
    });
  }

  private check(action: Action & { kind: 'check' }): void {
    const { activity, effects } = this.driver;
    const { candidate, check, sha, slot } = action;
    const now = () => new Date(effects.now()).toISOString();
    const start = candidate.verified?.start ?? now();
    candidate.slot = slot;
    this.advance(candidate, async (signal) => {
      const failure = await effects.check(action, signal);
      candidate.verified = { start, end: now() };
      const key = verdictKey(candidate, sha);
      if (check === 'verify' && activity.verdicts.get(key) !== null)
        activity.verdicts.set(key, failure);
      const { stage } = candidate;
      if (!failure && stage.kind === 'checking' && stage.failures.length === 1)
        candidate.flaky.push(check);
      return afterCheck(activity, candidate, failure);
    });
  }

  /** Returns false if someone else moved the branch first. */
  private async land(candidate: Candidate, rebased: Rebased): Promise<boolean> {
    const { state, activity, effects, record } = this.driver;
    const { onto, tip } = rebased;
    if (!activity.merge) {
      const then = landingOf(candidate, rebased);
      // The base has passed its check at the start, and has nothing to land.
      if (!then) return true;
      const moved = await moveLogged(this.driver, { from_sha: onto, to_sha: tip, then });
      if (moved) for (const task of candidate.tasks) effects.release(task);
      return moved;
    }
    const { merge, tips } = this.merge;
    const index_stages = state.merging?.index_stages ?? [];
    const copies = await effects.moveBoth(tips, tip, () =>
      record({
        event: 'run.merging',
        from_sha: tips.branch,
        onto_sha: onto,
        index_stages,
        verified_sha: tip,
      }),
    );
    merge.tips = 'unread';
    if (!copies) return false;
    record({ event: 'run.merged', onto_sha: onto, sha: tip, commits: copies });
    merge.end = rebased;
    return true;
  }

  private async reject(
    { verified }: Candidate,
    { problem, task }: Stage & { kind: 'rejected' },
  ): Promise<false> {
    const { activity, effects, record } = this.driver;
    if (problem.kind === 'conflict') {
      const report = await effects.presentConflict(task, problem);
      const { onto: onto_sha, stages: index_stages } = problem;
      record(
        task
          ? conflictEvent(task, problem, report)
          : { event: 'run.merging', from_sha: this.merge.tips.branch, onto_sha, index_stages },
      );
    } else if (!activity.merge) {
      requireRoom(this.driver);
      for (const event of checkFailed(task, problem, verified)) record(event);
    }
    if (activity.merge) activity.merge.end = problem;
    return false;
  }

  /**
   * Removes the candidate once `leaving` resolves to whether it landed. If it did not, the
   * candidates built on it start over.
   */
  private leave(candidate: Candidate, leaving: Promise<boolean>): void {
    candidate.leaving = true;
    this.driver.track(leaving, (landed) => {
      candidate.dropped = !landed;
      this.remove(candidate);
    });
  }

  /** Runs a rebase or a check. If that throws, or the candidate is dropped meanwhile, it leaves the queue. */
  private advance(candidate: Candidate, work: (signal: AbortSignal) => Promise<Stage>): void {
    const controller = new AbortController();
    this.inFlight.set(candidate, controller);
    this.driver.track(work(controller.signal), (stage) => {
      this.inFlight.delete(candidate);
      candidate.slot = null;
      if (stage && !candidate.dropped) return void (candidate.stage = stage);
      candidate.dropped = true;
      this.remove(candidate);
    });
  }

  private remove(candidate: Candidate): void {
    const { queue } = this.driver.activity;
    queue.splice(queue.indexOf(candidate), 1);
    // Otherwise a long run would keep every candidate that it ever had in memory.
    candidate.after = null;
  }
}
