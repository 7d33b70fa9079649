import type { Action, Candidate } from '../core/activity';
import { tipOf, type Rebased, type Rejection } from '../landing/land';
import type { Effects } from './effects';

export type QueueAction = Action & { kind: 'rebase' | 'verify' | 'land' | 'reject' | 'drop' };

/** Performs the decisions of `core/landing-queue.ts`, and keeps the queue that those read. */
export class Candidates {
  private readonly results = new Map<Candidate, Rebased | Rejection>();
  private readonly inFlight = new Map<Candidate, AbortController>();

  constructor(
    private readonly effects: Effects,
    private readonly queue: Candidate[],
    private readonly track: (operation: Promise<unknown>, onDone: () => void) => void,
  ) {}

  perform(action: QueueAction): void {
    if (action.kind === 'rebase') return this.join(action);
    const { candidate } = action;
    const result = this.results.get(candidate);
    if (action.kind === 'drop' || !result) {
      candidate.dropped = true;
      if (this.inFlight.has(candidate)) this.inFlight.get(candidate)?.abort();
      else this.remove(candidate);
    } else if ('record' in result)
      this.leave(candidate, async () => (await result.record(), false));
    else if (action.kind === 'verify') {
      Object.assign(candidate, { phase: 'verifying', slot: action.slot });
      this.step(candidate, (signal) =>
        this.effects.verify(candidate.task, result, action.slot, signal),
      );
    } else this.leave(candidate, () => this.effects.move(candidate.task, result));
  }

  private join({ task, after }: Action & { kind: 'rebase' }): void {
    const candidate: Candidate = {
      task,
      after,
      phase: 'rebasing',
      sha: null,
      slot: null,
      leaving: false,
      dropped: false,
    };
    this.queue.push(candidate);
    this.step(candidate, () => this.effects.rebase(task, after?.sha ?? null));
  }

  private take(candidate: Candidate, result: Rebased | Rejection): void {
    this.results.set(candidate, result);
    if ('record' in result) return void (candidate.phase = 'rejected');
    const { verify } = this.effects.state.spec.config.planloom;
    const isUnchecked = candidate.phase === 'rebasing' && verify && result.commits.length > 0;
    candidate.sha = tipOf(result);
    candidate.phase = isUnchecked ? 'rebased' : 'passed';
  }

  /** `lands` says whether the branch now holds it. If not, those built on it must start over. */
  private leave(candidate: Candidate, lands: () => Promise<boolean>): void {
    let landed = false;
    candidate.leaving = true;
    this.track(
      lands().then((answer) => (landed = answer)),
      () => {
        candidate.dropped = !landed;
        this.remove(candidate);
      },
    );
  }

  private step(candidate: Candidate, work: (signal: AbortSignal) => Promise<Rebased | Rejection>) {
    const controller = new AbortController();
    let result: Rebased | Rejection | undefined;
    this.inFlight.set(candidate, controller);
    this.track(
      work(controller.signal).then((answer) => (result = answer)),
      () => {
        this.inFlight.delete(candidate);
        candidate.slot = null;
        if (result && !candidate.dropped) return this.take(candidate, result);
        candidate.dropped = true;
        this.remove(candidate);
      },
    );
  }

  private remove(candidate: Candidate): void {
    this.queue.splice(this.queue.indexOf(candidate), 1);
    this.results.delete(candidate);
    // Otherwise a long run would hold every candidate that it ever had.
    candidate.after = null;
  }
}
