import { existsSync } from 'node:fs';
import { Refusal } from '../../base/refusal';
import type { Run } from '../context/run';
import type { Merge } from '../core/activity';
import { Inbox } from '../storage/inbox';
import type { Lock } from '../storage/lock';
import { cancelFile } from '../storage/paths';
import { isUnapproved, notApproved } from '../storage/runs';
import { observe } from '../view/observe';
import type { RunHandle } from '../view/run-view';
import { spawnSuccessor } from './background';
import { Loop } from './loop';
import { Notifier } from './notify';
import { realEffects } from './real-effects';

const POLL_MS = 100;

/** Runs the loop on real git and real agents, and gives up the lock at its end. */
export function drive(run: Run, lock: Lock, cancelled = false): RunHandle {
  const { state, journal } = run;
  if (isUnapproved(state.spec)) throw notApproved(state);
  const listeners = new Set<() => void>();
  let onEnd: () => void;
  const ended = new Promise<void>((resolve) => (onEnd = resolve));
  const view = () =>
    observe(run.folder, state, { live: true, progress: run.progress, commands: run.commands });

  const notifier = new Notifier(run, view);

  // Listeners are called later, so that one can neither throw into the loop nor re-enter it.
  let notice: NodeJS.Immediate | undefined;
  journal.onEvent = () => {
    notice ??= setImmediate(() => {
      notice = undefined;
      if (isDriving) notifier.update();
      for (const listener of listeners) listener();
    });
  };

  const inbox = new Inbox(run.folder);
  const clearAnswered = () => {
    for (const { id } of loop.activity.commands) if (state.commands.has(id)) inbox.remove(id);
  };
  let isDriving = true;
  const stopDriving = () => {
    isDriving = false;
    clearInterval(poll);
  };
  const loop = new Loop(journal, realEffects(run), () => {
    stopDriving();
    clearAnswered();
    journal.close();
    lock.release();
    void notifier.end();
    onEnd();
  });
  const look = () => {
    if (existsSync(cancelFile(run.folder))) loop.activity.cancelled = true;
    loop.advance(inbox.read());
    clearAnswered();
  };
  const poll = setInterval(look, POLL_MS);
  loop.activity.cancelled = cancelled;
  look();

  const detach = () => {
    // The lock is not released, since git may still be running. Another process can take it over
    // once this one has exited.
    stopDriving();
    notifier.update();
    loop.close();
    run.detaching.abort();
    journal.close();
  };
  return {
    run: run.id,
    view,
    cancel: () => loop.cancel(),
    finished: ended.then(view),
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    detach,
    handOver() {
      if (!isDriving) return;
      detach();
      const successor = spawnSuccessor(state.spec.checkout, run.id);
      if (successor) lock.passTo(successor);
    },
  };
}

/** Runs the loop to merge a finished run into its base. Returns null if the base already has it. */
export async function driveMerge(run: Run, signal?: AbortSignal): Promise<Merge['end']> {
  if (isUnapproved(run.state.spec)) throw notApproved(run.state);
  const merge: Merge = { tips: 'unread', end: null };
  let onEnd: () => void;
  const ended = new Promise<void>((resolve) => (onEnd = resolve));
  const loop = new Loop(run.journal, realEffects(run), () => onEnd());
  const cancel = () => loop.cancel();
  loop.activity.merge = merge;
  loop.activity.cancelled = signal?.aborted ?? false;
  signal?.addEventListener('abort', cancel);
  loop.advance();
  await ended;
  signal?.removeEventListener('abort', cancel);
  if (loop.activity.error !== null) throw loop.cause;
  if (!merge.end && loop.activity.cancelled) throw new Refusal('Cancelled. Nothing was merged.');
  return merge.end;
}
