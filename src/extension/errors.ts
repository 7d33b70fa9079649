import { basename } from 'node:path';
import * as vscode from 'vscode';
import { debug } from '../engine/base/log';
import { messageOf, Refusal, type Problem } from '../engine/base/refusal';
import { inBackground } from './background';
import { plain } from './text';

/** Shows the cause in one notification, which leads to its place when it has one. */
export function showError(error: unknown): void {
  debug('Shown to the user', error);
  inBackground('Showing an error', notify(error));
}

async function notify(error: unknown) {
  const problems: Problem[] = error instanceof Refusal ? error.problems : [];
  const [{ message, place } = { message: messageOf(error) }, ...more] = problems;
  const where = place ? `${basename(place.file)}:${place.line}: ` : '';
  const rest = more.length ? ` (and ${more.length} more)` : '';
  const actions = [...(place ? ['Go to Problem'] : []), ...(more.length ? ['Show All'] : [])];
  const choice = await vscode.window.showErrorMessage(plain(where + message + rest), ...actions);
  if (choice === 'Show All') {
    await vscode.window.showTextDocument(
      await vscode.workspace.openTextDocument({ content: messageOf(error) }),
    );
  } else if (choice && place) {
    const position = new vscode.Position(place.line - 1, place.column - 1);
    await vscode.window.showTextDocument(vscode.Uri.file(place.file), {
      selection: new vscode.Range(position, position),
    });
  }
}

/** For work that the user is waiting on: a failure is shown, and not thrown. */
export async function showingErrors<T>(work: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await work();
  } catch (error) {
    showError(error);
  }
}
