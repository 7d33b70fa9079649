import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../base/refusal';
import { containersOf } from '../../jobs/runners/container';
import { removeContainers } from '../context/runner';
import { drive } from '../driver/drive';
import { recordOrphans, takeOver, whileLocked } from '../driver/take-over';
import { cancelFile } from '../storage/paths';
import { findRun, hasEngine, refuseFromJob } from '../storage/runs';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

const POLL_MS = 100;
/**
 * How long to wait for the halt beyond `killGraceMs`. A suspended engine keeps its lock but never
 * answers.
 */
const PATIENCE_MS = 60_000;

/** Halts a run from any process, and waits until its agents and containers are gone. */
export async function cancelRun(path: string, runId?: string): Promise<RunView> {
  const stored = await findRun(path, runId);
  const { folder, state } = stored;
  refuseFromJob(dirname(folder));
  if (state.outcome && !hasEngine(folder)) {
    if (containersOf(folder).length === 0) throw new Refusal(`Run ${state.run} is not running.`);
    // The run kept these containers for its tasks' sessions, or could not reach them when it
    // halted.
    await whileLocked(stored, (run) => removeContainers(run, 'all'));
    return viewOfFolder(folder);
  }
  const deadline = Date.now() + state.spec.config.planloom.killGraceMs + PATIENCE_MS;
  while (hasEngine(folder)) {
    // The request is written on every poll, because a resume that is just starting deletes it.
    writeFileSync(cancelFile(folder), '');
    if (Date.now() > deadline) {
      throw new Error(`Run ${state.run} was asked to halt, but its process has not answered yet.`);
    }
    await sleep(POLL_MS);
  }
  const view = viewOfFolder(folder);
  if (view.halt?.reason !== 'crashed') return view;

  // Its engine is dead, but its agents may not be.
  return takeOver(stored, (run, lock) => {
    recordOrphans(run);
    return drive(run, lock, true).finished;
  });
}
