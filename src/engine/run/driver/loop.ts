import { debug } from '../../base/log';
import { messageOf } from '../../base/refusal';
import { Stopped } from '../context/failure';
import { decide, idleActivity, type Action } from '../core/decide';
import type { TaskState } from '../core/state';
import { followAgent, startTask } from './attempt';
import type { Effects } from './effects';

/** The one loop: it asks `decide` what to do, does it, and asks again whenever something ends. */
export class Loop {
  readonly activity = idleActivity();
  private deciding = false;
  private finishing = false;
  private closed = false;

  constructor(
    private readonly effects: Effects,
    private readonly onEnd: () => void,
    private readonly decideNext = decide,
  ) {}

  advance(): void {
    if (this.deciding) return;
    const { state } = this.effects;
    const isOpen = () => !this.closed && !this.finishing;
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
      case 'start':
      case 'adopt':
        return this.track(this.work(action.task, action.slot, action.kind === 'start'), () =>
          activity.working.delete(action.task.task.id),
        );
      case 'land':
        activity.landing = action.task.task.id;
        return this.track(effects.land(action.task), () => (activity.landing = null));
      case 'stop':
        activity.stopping = true;
        return effects.stop();
      case 'finish':
        this.finishing = true;
        return this.track(
          effects.finish(action.outcome, () => activity.cancelled),
          () => (this.finishing = false),
        );
    }
  }

  private async work(task: TaskState, slot: number, isNew: boolean): Promise<void> {
    const working = { slot, costUSD: null as number | null };
    this.activity.working.set(task.task.id, working);
    if (isNew && !(await startTask(this.effects, task, slot))) return;
    await followAgent(this.effects, task, ({ costUSD }) => {
      working.costUSD = costUSD;
      this.advance();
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
