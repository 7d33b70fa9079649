import type { ExtensionContext } from 'vscode';
import type { RunStore } from './runs/store';

/** What every command is given. */
export interface Services {
  context: ExtensionContext;
  runs: RunStore;
}

/** `never` lets each command declare the arguments that its menus and links pass. */
export type Command = (services: Services, ...args: never[]) => unknown;
