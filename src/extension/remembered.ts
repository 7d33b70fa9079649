import type { ExtensionContext } from 'vscode';
import { inBackground } from './background';

/** A set of ids that outlives a reload of the window. */
const remembered =
  (key: string) =>
  ({ workspaceState }: ExtensionContext) => {
    const list = () => workspaceState.get<string[]>(key, []);
    const without = (id: string) => list().filter((other) => other !== id);
    const keep = (ids: string[]) => inBackground(`Storing ${key}`, workspaceState.update(key, ids));
    return {
      list,
      add: (id: string) => keep([...without(id), id]),
      remove: (id: string) => keep(without(id)),
    };
  };

export type Remembered = ReturnType<typeof ownRuns>;

/** The runs that were started or resumed in this window, and have not ended. */
export const ownRuns = remembered('planloom.ownRuns');

export const conflictsUnderReview = remembered('planloom.conflictsUnderReview');

/** The storage key for whether a task was waiting for the user, so that a reload shows it again. */
export const SOMEONE_WAITS = 'planloom.someoneWaits';
