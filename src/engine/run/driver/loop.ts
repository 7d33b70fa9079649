import { debug } from '../../base/log';
import { messageOf } from '../../base/refusal';
import type { JobProgress } from '../../jobs/job';
import { Stopped } from '../context/failure';
import { idleActivity, type Action, type Sent, type Step } from '../core/activity';
import { budgetShares } from '../core/budget';
import { decide } from '../core/decide';
import type { Event } from '../core/events';
import type { RunState } from '../core/state';
import { reviewOf, type TaskState } from '../core/task';
import { assertAllowed } from '../core/transitions';
import type { AgentControls, Driver, Effects, Log } from './effects';
import { LandingQueue } from './queue';
import { collectWork, finishRun, runFinalReview, runReview, runTurn } from './steps';

/** The one loop: it asks `decide` what to do, does it, and asks again whenever something ends. */
export class Loop implements Driver {
  readonly state: RunState;
  readonly activity = idleActivity();
  /** The error behind `activity.error`. */
  cause: unknown;
  private readonly queue = new LandingQueue(this);
  private readonly interruptions = new WeakMap<Step, AbortController>();
  private deciding = false;
  private finishing = false;
  private closed = false;

  constructor(
    private readonly log: Log,
    readonly effects: Effects,
    private readonly onEnd: () => void,
    private readonly decideNext = decide,
  ) {
    this.state = log.state;
  }

  /** Call this regularly, with what the inbox holds. That is also how a timed wait ends. */
  advance(commands: Sent[] = this.activity.commands): void {
    const { state, activity } = this;
    activity.commands = commands;
    if (this.deciding) return;
    const isOpen = () => !this.closed && !this.finishing;
    activity.now = this.effects.now();
    this.deciding = true;
    for (let action; isOpen() && (action = this.decideNext(state, activity));) {
      try {
        this.perform(action);
      } catch (error) {
        this.giveUp(error);
      }
    }
    this.deciding = false;
    if (state.outcome && !activity.merge && isOpen()) this.end();
  }

  cancel(): void {
    this.activity.cancelled = true;
    this.advance();
  }

  /** Stops deciding. Work in flight is left as it is. */
  close(): void {
    this.closed = true;
  }

  record = (event: Event): void => {
    assertAllowed(this.state, event);
    const safe = this.withoutSecrets(event);
    // Whatever made the run halt, such as a full disk, must not keep it from ending.
    if (event.event === 'run.halted') this.log.recordOrRemember(safe);
    else this.log.record(safe);
    if (/^task\.(budget_|.*started$)|^run\.reapproved/.test(event.event))
      this.effects.shareBudget(budgetShares(this.state));
  };

  track: Driver['track'] = (operation, onDone) => {
    void operation
      .catch((error: unknown) => void this.giveUp(error))
      .then((result) => {
        onDone(result);
        this.advance();
      });
  };

  private perform(action: Action): void {
    const { effects, activity } = this;
    switch (action.kind) {
      case 'record':
        return activity.error === null
          ? this.record(action.event)
          : this.log.recordOrRemember(action.event);
      case 'prepare':
        activity.prepared.set(action.task.task.id, action.slot);
        return effects.prepareWorktree(action.task, action.slot);
      case 'start':
        activity.prepared.delete(action.task.task.id);
        return this.step(action.task, 'turn', action.slot, (controls) =>
          runTurn(this, action.task, action, controls),
        );
      case 'review':
        return this.step(action.task, 'review', action.slot, (controls) =>
          runReview(this, action.task, action.slot, controls),
        );
      case 'adopt':
        return this.adopt(action.task);
      case 'accept':
        return this.step(action.task, 'accept', 0, () =>
          collectWork(this, action.task, { actual_cost_usd: action.task.attemptUSD }),
        );
      case 'interrupt':
        action.step.interrupted = true;
        return this.interruptions.get(action.step)?.abort();
      case 'final-review':
        return this.step(null, 'review', 0, (controls) => runFinalReview(this, controls));
      case 'finish':
        this.finishing = true;
        return this.track(finishRun(this, action.outcome), () => (this.finishing = false));
      case 'end-merge':
        return this.end();
      default:
        return this.queue.perform(action);
    }
  }

  private adopt(task: TaskState): void {
    const review = reviewOf(task);
    if (review?.state === 'running')
      this.step(task, 'review', review.slot, (controls) => runReview(this, task, null, controls));
    else
      this.step(task, 'turn', task.started?.slot ?? 0, (controls) =>
        runTurn(this, task, null, controls),
      );
  }

  /** Performs a step of a task or, with no task, the final review. */
  private step(
    task: TaskState | null,
    kind: Step['kind'],
    slot: number,
    perform: (controls: AgentControls) => Promise<void>,
  ): void {
    const { activity } = this;
    const step: Step = { kind, slot, costUSD: null, interrupted: false };
    const interruption = new AbortController();
    this.interruptions.set(step, interruption);
    if (task) activity.working.set(task.task.id, step);
    else activity.finalReview = step;
    const onProgress = ({ costUSD }: JobProgress) => {
      step.costUSD = costUSD;
      this.advance();
    };
    this.track(perform({ signal: interruption.signal, onProgress }), () => {
      if (task) activity.working.delete(task.task.id);
      else activity.finalReview = null;
    });
  }

  private end(): void {
    this.close();
    this.onEnd();
  }

  /** Hides secrets in the fields that can quote a person, or a program's output. */
  private withoutSecrets(event: Event): Event {
    const hide = (text: string) => this.effects.hideSecrets(text);
    if (event.event === 'task.told' && event.cause === 'user')
      return { ...event, message: this.effects.hideInMessage(event.message) };
    if (event.event === 'task.failed')
      return { ...event, error_message: hide(event.error_message) };
    const isReview = event.event === 'task.reviewed' || event.event === 'run.reviewed';
    return isReview && event.message ? { ...event, message: hide(event.message) } : event;
  }

  private giveUp(error: unknown): void {
    // After a hand-over, work in flight can no longer log its end. The next engine recovers it.
    if (error instanceof Stopped || this.closed) return;
    debug('The run cannot continue', error);
    this.cause ??= error;
    this.activity.error ??= this.effects.fullDisk() ?? this.effects.hideSecrets(messageOf(error));
  }
}
