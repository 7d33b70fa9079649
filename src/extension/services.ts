import type { ExtensionContext } from 'vscode';
import type { RunView, steer } from '../engine/api/runs';
import type { Diffs } from './comments/diffs';
import type { Drafts, Threads } from './comments/threads';
import type { ConflictStore } from './conflicts/store';
import type { RunPoller, RunStore } from './run-model/store';
import type { RunTree } from './runs/tree';
import type { WaitingView } from './waiting/view';

export type RunCommand = Parameters<typeof steer>[2][number];

/** What every command is given. */
export interface Services {
  context: ExtensionContext;
  runs: RunStore;
  poller: RunPoller;
  conflicts: ConflictStore;
  tree: RunTree;
  waiting: WaitingView;
  diffs: Diffs;
  drafts: Drafts;
  threads: Threads;
  /** Sends commands to a run, and resumes it if it has ended. False if the user declined that. */
  steer(view: RunView, commands: RunCommand[]): Promise<boolean>;
  /** Resumes a halted run. Without `retry`, it asks which failed tasks to run again. */
  resume(run: string, retry?: string[]): Promise<void>;
}

/** `never` lets each command declare the arguments that its menus and links pass. */
export type Command = (services: Services, ...args: never[]) => unknown;
