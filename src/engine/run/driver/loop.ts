import { existsSync } from 'node:fs';
import { messageOf } from '../../base/refusal';
import { fullDiskOf, Stopped } from '../context/failure';
import type { Run } from '../context/run';
import { decide, idleActivity, type Action } from '../core/decide';
import type { TaskState } from '../core/state';
import { land } from '../landing/land';
import type { Lock } from '../storage/lock';
import { cancelFile } from '../storage/paths';
import type { RunHandle } from '../view/handle';
import { observe } from '../view/observe';
import type { Worktrees } from '../worktrees/worktrees';
import { followAgent, startTask } from './attempt';
import { finish } from './finish';

const CANCEL_POLL_MS = 200;

/** The one loop: it asks `decide` what to do, does it, and asks again whenever something ends. */
export function drive(run: Run, worktrees: Worktrees, lock: Lock, cancelled = false): RunHandle {
  const { state, journal } = run;
  const activity = { ...idleActivity(), cancelled };
  const listeners = new Set<() => void>();
  let [deciding, finishing] = [false, false];
  let onEnd: () => void;
  const ended = new Promise<void>((resolve) => (onEnd = resolve));
  const view = () => observe(run.folder, state, { live: true, progress: run.progress });

  // Later, so that a listener can neither throw into the loop nor re-enter it.
  let notice: NodeJS.Immediate | undefined;
  journal.onEvent = () => {
    notice ??= setImmediate(() => {
      notice = undefined;
      for (const listener of listeners) listener();
    });
  };

  function advance(): void {
    if (deciding || run.detaching.signal.aborted) return;
    deciding = true;
    for (let action; !finishing && (action = decide(state, activity));) {
      try {
        perform(action);
      } catch (error) {
        giveUp(error);
      }
    }
    deciding = false;
    if (state.outcome && !finishing) close();
  }

  function giveUp(error: unknown): void {
    if (error instanceof Stopped) return;
    activity.error ??= fullDiskOf(run) ?? run.secrets.hide(messageOf(error));
  }

  function track(operation: Promise<unknown>, onDone: () => void): void {
    void operation.catch(giveUp).then(onDone).then(advance);
  }

  function perform(action: Action): void {
    switch (action.kind) {
      case 'record':
        if (activity.error === null) return run.record(action.event);
        return journal.recordOrRemember(action.event);
      case 'start':
      case 'adopt':
        return track(work(action.task, action.slot, action.kind === 'start'), () => {
          activity.working.delete(action.task.task.id);
          run.progress.delete(action.task.task.id);
        });
      case 'land':
        activity.landing = action.task.task.id;
        return track(land(run, worktrees, action.task), () => (activity.landing = null));
      case 'stop':
        activity.stopping = true;
        return run.stopping.abort();
      case 'finish':
        finishing = true;
        return track(
          finish(run, worktrees, action.outcome, () => activity.cancelled),
          () => (finishing = false),
        );
    }
  }

  async function work(task: TaskState, slot: number, isNew: boolean): Promise<void> {
    const working = { slot, costUSD: null as number | null };
    activity.working.set(task.task.id, working);
    if (isNew && !(await startTask(run, worktrees, task, slot))) return;
    await followAgent(run, worktrees, task, (progress) => {
      working.costUSD = progress.costUSD;
      run.progress.set(task.task.id, progress);
      journal.onEvent();
      advance();
    });
  }

  function cancel(): void {
    activity.cancelled = true;
    advance();
  }
  const cancelPoll = setInterval(
    () => existsSync(cancelFile(run.folder)) && cancel(),
    CANCEL_POLL_MS,
  );

  function close(): void {
    clearInterval(cancelPoll);
    journal.close();
    lock.release();
    onEnd();
  }

  advance();
  return {
    run: run.id,
    view,
    cancel,
    finished: ended.then(view),
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    detach() {
      // The lock stays: git may still be at work, and it passes to a resume once this process ends.
      clearInterval(cancelPoll);
      run.detaching.abort();
      journal.close();
    },
  };
}
