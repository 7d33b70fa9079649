import { join } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_FILE, messageOf, type Problem } from '../../engine/api/basics';
import { findRoot } from '../../engine/api/plans';
import { voidedBy, type Proposal, type RunSpec } from '../../engine/api/runs';
import { inBackground } from '../background';
import { openedAs, save } from '../plans/document';

/** No event covers every way in which HEAD can move, so git is polled while the page is visible. */
const POLL_MS = 700;

const configOf = ({ checkout }: RunSpec) => join(checkout, CONFIG_FILE);

/** Saves the plan and the config, because a proposal is made from the files on disk. */
export async function saveInputs(planFile: string) {
  const root = findRoot(planFile);
  await save(openedAs(planFile));
  if (root) await save(openedAs(join(root, CONFIG_FILE)));
}

function unsavedChange({ spec }: Proposal): Problem | null {
  if (openedAs(spec.planFile)?.isDirty) return { message: 'The plan was edited.' };
  return openedAs(configOf(spec))?.isDirty ? { message: `${CONFIG_FILE} was edited.` } : null;
}

/** Returns why the proposal is out of date, or null if it is not. Unsaved edits count too. */
export async function changeSince(proposal: Proposal): Promise<Problem | null> {
  return (
    (await voidedBy(proposal).catch((error: unknown) => ({ message: messageOf(error) }))) ??
    unsavedChange(proposal)
  );
}

/** Calls `onChange` once, as soon as any input of the proposal changes. */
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
