import { join } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_FILE, messageOf, type Problem } from '../../engine/api/basics';
import { findRoot } from '../../engine/api/plans';
import { voidedBy, type Proposal, type RunSpec } from '../../engine/api/runs';
import { inBackground } from '../background';
import { openedAs, save } from '../plans/document';

/** No event tells of every way in which HEAD can move, so git is asked while the page is in view. */
const POLL_MS = 700;

const configOf = ({ checkout }: RunSpec) => join(checkout, CONFIG_FILE);

/** A proposal is made from the files on disk, so what the user sees must be there first. */
export async function saveInputs(planFile: string) {
  const root = findRoot(planFile);
  await save(openedAs(planFile));
  if (root) await save(openedAs(join(root, CONFIG_FILE)));
}

function unsavedChange({ spec }: Proposal): Problem | null {
  if (openedAs(spec.planFile)?.isDirty) return { message: 'The plan was edited.' };
  return openedAs(configOf(spec))?.isDirty ? { message: `${CONFIG_FILE} was edited.` } : null;
}

/** Why the proposal no longer holds, counting edits that are not saved yet. */
export async function changeSince(proposal: Proposal): Promise<Problem | null> {
  return (
    (await voidedBy(proposal).catch((error: unknown) => ({ message: messageOf(error) }))) ??
    unsavedChange(proposal)
  );
}

/** Calls back once, as soon as anything that the proposal rests on changes. */
export function watchInputs(
  proposal: Proposal,
  page: vscode.WebviewPanel,
  onChange: (reason: Problem) => void,
) {
  let watching = true;
  let timer: NodeJS.Timeout | undefined;
  const typing = vscode.workspace.onDidChangeTextDocument(() => report(unsavedChange(proposal)));

  function dispose() {
    watching = false;
    clearTimeout(timer);
    typing.dispose();
  }

  function report(reason: Problem | null) {
    if (!reason || !watching) return;
    dispose();
    onChange(reason);
  }

  async function poll() {
    if (page.visible) report(await changeSince(proposal));
    if (watching) timer = setTimeout(look, POLL_MS);
  }

  const look = () => inBackground("Watching the proposal's inputs", poll());
  look();
  return { dispose };
}
