import * as vscode from 'vscode';
import { inBackground } from './background';
import { plain } from './text';

/**
 * Shows a one-line notification with a link to a command, until the result is disposed. It is a
 * progress notification, because an extension cannot dismiss any other kind.
 */
export function showNotice(text: string, label: string, command: string, argument: object) {
  // A parenthesis would end the link.
  const query = encodeURIComponent(JSON.stringify(argument))
    .replaceAll('(', '%28')
    .replaceAll(')', '%29');
  // The link comes first, since VS Code shows one line of this until it is expanded.
  const title = `[${label}](command:${command}?${query}) · ${plain(text)} [Hide](command:notifications.hideToasts)`;
  let end = () => {};
  const ended = new Promise<void>((resolve) => (end = resolve));
  const options = { location: vscode.ProgressLocation.Notification, title };
  const shown = vscode.window.withProgress(options, (progress) => {
    // A full progress bar is not animated, whereas an empty one would suggest work in progress.
    progress.report({ increment: 100 });
    return ended;
  });
  inBackground('Showing a notice', shown);
  return new vscode.Disposable(end);
}

/** Asks a modal question. Resolves to the button that was pressed, if any. */
export const confirm = (question: string, detail: string, ...buttons: string[]) =>
  vscode.window.showWarningMessage(plain(question), { modal: true, detail }, ...buttons);
