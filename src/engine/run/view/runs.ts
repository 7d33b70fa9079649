import { existsSync, statSync } from 'node:fs';
import { Refusal } from '../../base/refusal';
import { readPlanFile } from '../../plan/disk/plan-file';
import { hashOf } from '../core/names';
import { readState } from '../storage/journal';
import { eventsFile } from '../storage/paths';
import { hasEngine, runFolders } from '../storage/runs';
import { observe } from './observe';
import { isPlanEdited } from './plan-edits';
import type { RunView } from './run-view';

function stateIn(folder: string) {
  const state = readState(folder);
  if (!state) throw new Refusal(`${eventsFile(folder)} holds no event.`);
  return state;
}

export function viewOfFolder(folder: string): RunView {
  const state = stateIn(folder);
  // Looking for a run's engine reads the lock files, so it is skipped for a run that has ended.
  if (state.outcome) return observe(folder, state, { live: false });
  if (hasEngine(folder)) return observe(folder, state, { live: true });
  // The run may have ended or resumed since its log was read, and then it has not crashed.
  return observe(folder, stateIn(folder), { live: hasEngine(folder) });
}

/** Grows with each event, so a poller need read the run again only when this has changed. */
export const logSize = (folder: string) => statSync(eventsFile(folder)).size;

/** The folders of the runs in a state folder, oldest first. */
export const runFoldersIn = (stateFolder: string) => runFolders(stateFolder).reverse();

/** Whether the plan on disk is no longer the one that the run executes. */
export function hasEdits({ spec, folder }: RunView): boolean {
  // The editor asks this often, so the log is read only if the text differs.
  const differs =
    existsSync(spec.planFile) && hashOf(readPlanFile(spec.planFile)) !== spec.planHash;
  const state = differs && readState(folder);
  return state ? isPlanEdited(folder, state) : false;
}

/** A run as JSON: its view, with the approved spec cut down to the fields that name the plan. */
export function runJson({ spec, ...view }: RunView) {
  const { title, planFile, mode, concurrency, baseSha } = spec;
  return { ...view, title, plan: planFile, mode, concurrency, baseSha };
}
