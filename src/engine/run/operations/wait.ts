// Follows a run that another process drives, by reading its folder.
import { setTimeout as sleep } from 'node:timers/promises';
import { findRun, hasEngine } from '../storage/runs';
import { needsPerson } from '../view/next-steps';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

const POLL_MS = 250;

/** Yields the run's view regularly, and last when it has ended. It stops early if `signal` aborts. */
export async function* viewsOf(folder: string, signal?: AbortSignal): AsyncGenerator<RunView> {
  for (;;) {
    const view = viewOfFolder(folder);
    // An engine logs the end before it gives up the lock, which the next command may need.
    if (view.status === 'running' || !hasEngine(folder)) {
      yield view;
      if (view.status !== 'running') return;
    }
    if (signal?.aborted) return;
    await sleep(POLL_MS);
  }
}

export const isWaiting = (view: RunView) => view.tasks.some((task) => needsPerson(view, task));

/** Returns the run once it has ended or needs a person, or as it is when `signal` aborts. */
export async function waitForRun(path: string, runId?: string, signal?: AbortSignal) {
  const { folder } = await findRun(path, runId);
  let wasWaiting = false;
  for await (const view of viewsOf(folder, signal)) {
    // A problem is logged just before its automatic repair starts, so the run counts as waiting
    // only after two polls in a row.
    if (view.status !== 'running' || (wasWaiting && isWaiting(view))) return view;
    wasWaiting = isWaiting(view);
  }
  return viewOfFolder(folder);
}
