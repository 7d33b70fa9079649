import { debug } from '../../base/log';
import { messageOf } from '../../base/refusal';
import { HUMAN } from '../../plan/graph/graph-task';
import { Stopped } from '../context/failure';
import { idleActivity, type Action, type Work } from '../core/activity';
import type { Sent } from '../core/command';
import { completion } from '../core/completion';
import { decide } from '../core/decide';
import type { TaskState } from '../core/state';
import { Candidates } from './candidates';
import type { Effects, OnProgress } from './effects';
import { followReview, startReview } from './review';
import { followTurn, startTurn } from './turn';

/** The one loop: it asks `decide` what to do, does it, and asks again whenever something ends. */
export class Loop {
  readonly activity = idleActivity();
  private readonly candidates: Candidates;
  private readonly interruptions = new Map<string, AbortController>();
  private deciding = false;
  private finishing = false;
  private closed = false;

  constructor(
    private readonly effects: Effects,
    private readonly onEnd: () => void,
    private readonly decideNext = decide,
  ) {
    this.candidates = new Candidates(effects, this.activity.queue, this.track.bind(this));
  }

  /** Call it now and then, with what the inbox holds: that is also how a wait by the clock ends. */
  advance(commands: Sent[] = this.activity.commands): void {
    this.activity.commands = commands;
    if (this.deciding) return;
    const { state } = this.effects;
    const isOpen = () => !this.closed && !this.finishing;
    this.activity.now = this.effects.now();
    this.deciding = true;
    for (let action; isOpen() && (action = this.decideNext(state, this.activity));) {
      try {
        this.perform(action);
      } catch (error) {
        this.giveUp(error);
      }
    }
    this.deciding = false;
    if (state.outcome && isOpen()) {
      this.close();
      this.onEnd();
    }
  }

  cancel(): void {
    this.activity.cancelled = true;
    this.advance();
  }

  /** Decides nothing more. */
  close(): void {
    this.closed = true;
  }

  private perform(action: Action): void {
    const { effects, activity } = this;
    switch (action.kind) {
      case 'record':
        if (activity.error === null) return effects.record(action.event);
        return effects.recordOrRemember(action.event);
      case 'prepare':
        activity.prepared.set(action.task.task.id, action.slot);
        return effects.prepareWorktree(action.task, action.slot);
      case 'start':
        activity.prepared.delete(action.task.task.id);
        return this.work(action.task, 'turn', action.slot, async (signal, onProgress) => {
          if (!(await startTurn(effects, action, signal))) return;
          await followTurn(effects, action.task, signal, onProgress);
        });
      case 'review':
        return this.work(action.task, 'review', action.slot, async (signal, onProgress) => {
          if (!(await startReview(effects, action.task, action.slot, signal))) return;
          await followReview(effects, action.task, signal, onProgress);
        });
      case 'adopt':
        return this.adopt(action.task);
      case 'accept':
        return this.work(action.task, 'accept', 0, () => this.accept(action.task));
      case 'interrupt': {
        const work = activity.working.get(action.task.task.id);
        if (work) work.interrupted = true;
        return this.interruptions.get(action.task.task.id)?.abort();
      }
      case 'finish':
        this.finishing = true;
        return this.track(
          effects.finish(action.outcome, () => activity.cancelled),
          () => (this.finishing = false),
        );
      default:
        return this.candidates.perform(action);
    }
  }

  private adopt(task: TaskState): void {
    const isTurn = task.status === 'running';
    const slot = isTurn ? (task.started?.slot ?? 0) : task.review.slot;
    this.work(task, isTurn ? 'turn' : 'review', slot, (signal, onProgress) =>
      (isTurn ? followTurn : followReview)(this.effects, task, signal, onProgress),
    );
  }

  private async accept(task: TaskState): Promise<void> {
    const { effects } = this;
    const ending = { actual_cost_usd: task.attemptUSD };
    if (task.task.agent !== HUMAN) return effects.complete(task, ending);
    const { run, tipSha } = effects.state;
    const nothing = {
      base: tipSha,
      tip: tipSha,
      commits: [],
      hasMerges: false,
      changed: [],
      missing: [],
    };
    effects.record(completion(run, task, nothing, ending));
  }

  private work(
    { task: { id } }: TaskState,
    kind: Work['kind'],
    slot: number,
    perform: (signal: AbortSignal, onProgress: OnProgress) => Promise<void>,
  ): void {
    const work: Work = { kind, slot, costUSD: null, interrupted: false };
    const interruption = new AbortController();
    this.activity.working.set(id, work);
    this.interruptions.set(id, interruption);
    const working = perform(interruption.signal, ({ costUSD }) => {
      work.costUSD = costUSD;
      this.advance();
    });
    this.track(working, () => {
      this.activity.working.delete(id);
      this.interruptions.delete(id);
    });
  }

  private track(operation: Promise<unknown>, onDone: () => void): void {
    void operation
      .catch((error: unknown) => this.giveUp(error))
      .then(() => {
        onDone();
        this.advance();
      });
  }

  private giveUp(error: unknown): void {
    if (error instanceof Stopped) return;
    debug('The run cannot go on', error);
    this.activity.error ??= this.effects.fullDisk() ?? this.effects.hideSecrets(messageOf(error));
  }
}
