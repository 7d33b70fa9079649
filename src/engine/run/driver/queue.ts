import assert from 'node:assert';
import type { Action, Candidate, Merge, Rebased, Stage } from '../core/activity';
import { checksFor } from '../core/checks';
import { afterCheck, afterRebase, checkFailed, tipOf, verdictKey } from '../core/landing-queue';
import { conflictEvent } from '../core/outcomes';
import type { Conflict, Failure } from '../core/task';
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
        return this.leave(action.candidate, this.reject(action.candidate, action.problem));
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
    const {
      activity: { merge },
      effects,
      track,
    } = this.driver;
    if (!merge) return;
    let tips: Merge['tips'] = 'unread';
    merge.tips = 'reading';
    track(
      effects.readTips().then((read) => (tips = read)),
      () => (merge.tips = tips),
    );
  }

  private enqueue({
    task,
    after,
    stage = { kind: 'rebasing' },
  }: Action & { kind: 'enqueue' }): void {
    const { state, activity, effects } = this.driver;
    const candidate: Candidate = { task, after, stage, slot: null, leaving: false, dropped: false };
    activity.queue.push(candidate);
    if (stage.kind !== 'rebasing') return;
    this.advance(candidate, async () => {
      const result = await (task
        ? effects.rebase(task, after && tipOf(after))
        : effects.rebaseOnBase(this.merge.tips, checksFor(state.spec.config, null, 'collecting')));
      return afterRebase(state, candidate, result);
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
      activity.verdicts.set(verdictKey(check, sha), failure === null);
      return afterCheck(activity, candidate, failure);
    });
  }

  /** Returns false if someone else moved the branch first. */
  private async land({ task, verified }: Candidate, rebased: Rebased): Promise<boolean> {
    const { state, effects, record } = this.driver;
    const { onto, tip, commits } = rebased;
    if (task) {
      const then = {
        event: 'task.merged',
        task_id: task.task.id,
        feature_branch_sha_after_merge: tip,
        verified,
        commit_shas: commits,
      } as const;
      const moved = await moveLogged(this.driver, { from_sha: onto, to_sha: tip, then });
      if (moved) effects.release(task);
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

  private async reject({ task, verified }: Candidate, problem: Failure | Conflict): Promise<false> {
    const { effects, record } = this.driver;
    if (problem.kind === 'conflict') {
      const report = await effects.presentConflict(task, problem);
      const { onto: onto_sha, stages: index_stages } = problem;
      record(
        task
          ? conflictEvent(task, problem, report)
          : { event: 'run.merging', from_sha: this.merge.tips.branch, onto_sha, index_stages },
      );
    } else if (task) {
      requireRoom(this.driver);
      for (const event of checkFailed(task, problem, verified)) record(event);
    }
    if (!task) this.merge.merge.end = problem;
    return false;
  }

  /** `leaving` says whether the branch now holds the candidate. If not, those built on it start over. */
  private leave(candidate: Candidate, leaving: Promise<boolean>): void {
    let landed = false;
    candidate.leaving = true;
    this.driver.track(
      leaving.then((answer) => (landed = answer)),
      () => {
        candidate.dropped = !landed;
        this.remove(candidate);
      },
    );
  }

  /** Runs a rebase or a check. If that throws, or the candidate is dropped meanwhile, it leaves the queue. */
  private advance(candidate: Candidate, work: (signal: AbortSignal) => Promise<Stage>): void {
    const controller = new AbortController();
    let stage: Stage | undefined;
    this.inFlight.set(candidate, controller);
    this.driver.track(
      work(controller.signal).then((next) => (stage = next)),
      () => {
        this.inFlight.delete(candidate);
        candidate.slot = null;
        if (stage && !candidate.dropped) return void (candidate.stage = stage);
        candidate.dropped = true;
        this.remove(candidate);
      },
    );
  }

  private remove(candidate: Candidate): void {
    const { queue } = this.driver.activity;
    queue.splice(queue.indexOf(candidate), 1);
    // Otherwise a long run would keep every candidate that it ever had in memory.
    candidate.after = null;
  }
}
