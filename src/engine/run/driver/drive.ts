import { existsSync } from 'node:fs';
import type { Run } from '../context/run';
import { Inbox } from '../storage/inbox';
import type { Lock } from '../storage/lock';
import { cancelFile } from '../storage/paths';
import { observe } from '../view/observe';
import type { RunHandle } from '../view/run-view';
import type { Worktrees } from '../worktrees/worktrees';
import { Loop } from './loop';
import { realEffects } from './real-effects';
import { restorer } from './restore';

const POLL_MS = 100;

/** Runs the loop on real git and real agents, and gives up the lock at its end. */
export function drive(run: Run, worktrees: Worktrees, lock: Lock, cancelled = false): RunHandle {
  const { state, journal } = run;
  const listeners = new Set<() => void>();
  let onEnd: () => void;
  const ended = new Promise<void>((resolve) => (onEnd = resolve));
  const view = () =>
    observe(run.folder, state, { live: true, progress: run.progress, commands: run.commands });

  // Listeners are called later, so that one can neither throw into the loop nor re-enter it.
  let notice: NodeJS.Immediate | undefined;
  journal.onEvent = () => {
    notice ??= setImmediate(() => {
      notice = undefined;
      for (const listener of listeners) listener();
    });
  };

  const inbox = new Inbox(run.folder);
  const clearAnswered = () => {
    for (const { id } of loop.activity.commands) if (state.commands.has(id)) inbox.remove(id);
  };
  const loop = new Loop(realEffects(run, worktrees), () => {
    clearInterval(poll);
    clearAnswered();
    journal.close();
    lock.release();
    onEnd();
  });
  const restore = restorer(run, lock);
  const look = () => {
    restore();
    if (existsSync(cancelFile(run.folder))) loop.activity.cancelled = true;
    loop.advance(inbox.read());
    clearAnswered();
  };
  const poll = setInterval(look, POLL_MS);
  loop.activity.cancelled = cancelled;
  look();

  return {
    run: run.id,
    view,
    cancel: () => loop.cancel(),
    finished: ended.then(view),
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    detach() {
      // The lock stays: git may still be at work, and it passes to a resume once this process ends.
      clearInterval(poll);
      loop.close();
      run.detaching.abort();
      journal.close();
    },
  };
}
