import type { ExtensionContext } from 'vscode';

const KEY = 'planloom.ownRuns';

/** The state folders of the runs that this window was driving, remembered across a reload. */
export function ownRuns({ workspaceState }: ExtensionContext) {
  const list = () => workspaceState.get<string[]>(KEY, []);
  const without = (folder: string) => list().filter((other) => other !== folder);
  return {
    list,
    add: (folder: string) => void workspaceState.update(KEY, [...without(folder), folder]),
    remove: (folder: string) => void workspaceState.update(KEY, without(folder)),
  };
}
