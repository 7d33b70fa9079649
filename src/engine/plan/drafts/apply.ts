/** One step of a task's draft, as the plan spells it out. */
export interface DraftEdit {
  path: string;
  kind: 'file';
  text: string;
}

/** Returns the new text of each file that the edits write. Null if they no longer apply. */
export function applyDraft(
  edits: DraftEdit[],
  read: (path: string) => string | null,
): Map<string, string> | null {
  return edits.some(({ path }) => read(path) !== null)
    ? null
    : new Map(edits.map(({ path, text }) => [path, text]));
}
