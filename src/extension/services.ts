import type { ExtensionContext } from 'vscode';
import type { ConflictStore } from './conflicts/store';
import type { RunPoller } from './runs/poll';
import type { RunStore } from './runs/store';
import type { RunTree } from './runs/tree';

/** What every command is given. */
export interface Services {
  context: ExtensionContext;
  runs: RunStore;
  poller: RunPoller;
  conflicts: ConflictStore;
  tree: RunTree;
}

/** `never` lets each command declare the arguments that its menus and links pass. */
export type Command = (services: Services, ...args: never[]) => unknown;
