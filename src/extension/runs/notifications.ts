import * as vscode from 'vscode';
import { count } from '../../engine/base/words';
import type { RunView } from '../../engine/run/view/run-view';
import type { RunNode } from '../run-model/nodes';
import { plain } from '../text';

/** Each button is a command on the node. */
async function notify(
  kind: 'showInformationMessage' | 'showWarningMessage',
  message: string,
  node: RunNode,
  buttons: Record<string, string>,
) {
  const choice = await vscode.window[kind](plain(message), ...Object.keys(buttons));
  if (choice) await vscode.commands.executeCommand(`planloom.${buttons[choice]}`, node);
}

/** Says nothing of a cancel, which the user has just asked for. */
export async function announceEnd({ run, status, halt, branch, tasks, notes }: RunView) {
  if (status === 'succeeded') {
    const landed = tasks.filter(({ state }) => state === 'merged').length;
    const more = notes.length ? ' The report has notes for you.' : '';
    const message = `${count(landed, 'task')} landed on ${branch}.${more}`;
    const buttons = { 'Show Changes': 'showRunChanges', 'Open Report': 'openReport' };
    await notify('showInformationMessage', message, { run }, buttons);
  } else if (halt && halt.reason !== 'cancelled') {
    const failed = tasks.find(({ state, log }) => state === 'failed' && log);
    const buttons = { ...(failed && { 'Show Log': 'showLog' }), 'Resume…': 'resumeRun' };
    const message = `The run halted. ${halt.message}`;
    await notify('showWarningMessage', message, { run, task: failed?.id }, buttons);
  }
}

export function offerResume({ run, spec }: RunView, why: string) {
  const message = `"${spec.title}" did not go on by itself, because ${why}.`;
  return notify('showWarningMessage', message, { run }, { 'Resume…': 'resumeRun' });
}

export async function announcePullRequests({ run, pullRequests, notes }: RunView) {
  const url = pullRequests.at(-1)?.url;
  if (!url)
    return notify('showWarningMessage', notes.join(' '), { run }, { 'Open Report': 'openReport' });
  if (await vscode.window.showInformationMessage(plain(`The pull request is at ${url}`), 'View')) {
    await vscode.env.openExternal(vscode.Uri.parse(url));
  }
}
