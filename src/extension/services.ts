import type { ExtensionContext } from 'vscode';
import type { ConflictStore } from './conflicts/store';
import type { RunPoller } from './run-model/poll';
import type { RunStore } from './run-model/store';
import type { RunTree } from './runs/tree';

/** What every command is given. */
export interface Services {
  context: ExtensionContext;
  runs: RunStore;
  poller: RunPoller;
  conflicts: ConflictStore;
  tree: RunTree;
  /** Resumes a halted run. Without `retry`, it asks which failed tasks to run again. */
  resume(run: string, retry?: string[]): Promise<void>;
}

/** `never` lets each command declare the arguments that its menus and links pass. */
export type Command = (services: Services, ...args: never[]) => unknown;
