import { showRun } from '../engine/run/operations/runs';
import { steer } from '../engine/run/operations/steer';
import type { RunHandle } from '../engine/run/view/handle';
import type { Command } from '../engine/run/view/run-view';
import { approveChanges } from './approval';
import { EXIT } from './exit';
import { followRun } from './follow';
import { runJson } from './output/run';
import { print, printJson } from './output/terminal';

export interface SteerOptions {
  run?: string;
  yes?: boolean;
  json?: boolean;
}

/** `done` says what a live run has made of the command. */
export async function send(command: Command, done: string, options: SteerOptions) {
  const handle = await steer(process.cwd(), options.run, [command], {
    approve: (changed) => approveChanges(changed, options.yes),
  });
  return followIfResumed(handle, done, options);
}

export async function followIfResumed(
  handle: RunHandle | null,
  done: string,
  options: SteerOptions,
) {
  if (handle) return followRun(() => Promise.resolve(handle), options);
  if (options.json) printJson(runJson(await showRun(process.cwd(), options.run)));
  else print([done]);
  return EXIT.done;
}
