import type { ExtensionContext } from 'vscode';
import type { steer } from '../engine/run/operations/steer';
import type { RunView } from '../engine/run/view/run-view';
import type { Drafts } from './comments/drafts';
import type { Threads } from './comments/threads';
import type { ConflictStore } from './conflicts/store';
import type { RunPoller } from './run-model/poll';
import type { RunStore } from './run-model/store';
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
  drafts: Drafts;
  threads: Threads;
  /** Gives commands to a run, and resumes it if it has ended. False if the user declined that. */
  steer(view: RunView, commands: RunCommand[]): Promise<boolean>;
  /** Resumes a halted run. Without `retry`, it asks which failed tasks to run again. */
  resume(run: string, retry?: string[]): Promise<void>;
}

/** `never` lets each command declare the arguments that its menus and links pass. */
export type Command = (services: Services, ...args: never[]) => unknown;
