import type { ExtensionContext } from 'vscode';

const KEY = 'planloom.ownRuns';

/** The runs that this window was driving, remembered across a reload. */
export function ownRuns({ workspaceState }: ExtensionContext) {
  const list = () => workspaceState.get<string[]>(KEY, []);
  const without = (run: string) => list().filter((other) => other !== run);
  return {
    list,
    add: (run: string) => void workspaceState.update(KEY, [...without(run), run]),
    remove: (run: string) => void workspaceState.update(KEY, without(run)),
  };
}
