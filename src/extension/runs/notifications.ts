import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import { attention, lacksLogin, type RunView, type TaskView } from '../../engine/api/runs';
import { hasCards, TASK_ABILITIES } from '../run-model/abilities';
import type { RunNode } from '../run-model/nodes';
import { plain } from '../text';

/** Shows a notification. `buttons` maps each label to a command, which is called with `node`. */
export async function notify(
  kind: 'showInformationMessage' | 'showWarningMessage',
  message: string,
  node: RunNode,
  buttons: Record<string, string>,
) {
  const choice = await vscode.window[kind](plain(message), ...Object.keys(buttons));
  if (choice) await vscode.commands.executeCommand(`planloom.${buttons[choice]}`, node);
}

function announceSuccess(view: RunView) {
  const { run, branch, tasks, pullRequests } = view;
  const [first, ...more] = attention(view);
  const landed = tasks.filter(({ state }) => state === 'merged').length;
  const urls = pullRequests.map(({ url }) => url);
  const sentences = [
    first?.text.replace(/[^.!?]$/, '$&.'),
    more.length > 0 && `The report lists ${count(more.length, 'more point')} to check.`,
    `${count(landed, 'task')} landed on ${branch}.`,
    urls.length > 0 && `Opened ${count(urls.length, 'pull request')}: ${urls.join(', ')}`,
  ];
  // A notification has room for three buttons. With more, VS Code cuts every label short.
  const buttons = {
    ...(view.proposedTasks.length > 0
      ? { 'Add Tasks…': 'addProposedTasks' }
      : { 'Show Changes': 'showRunChanges' }),
    ...(urls.length ? { 'View Pull Request': 'openPullRequest' } : { 'Merge…': 'mergeRun' }),
    'Open Report': 'openReport',
  };
  const kind = first ? 'showWarningMessage' : 'showInformationMessage';
  return notify(kind, sentences.filter(Boolean).join(' '), { run }, buttons);
}

/**
 * Offers a terminal for logging in. The message names the login command, so it is shown again while
 * the user types that command.
 */
async function offerLogin({ run, spec }: RunView, { error }: TaskView) {
  const message = `The run halted. ${error}`;
  const [terminal, resume] = ['Log In from a Terminal', 'Resume…'];
  const choice = await vscode.window.showWarningMessage(plain(message), terminal, resume);
  if (choice === resume) await vscode.commands.executeCommand('planloom.resumeRun', { run });
  if (choice !== terminal) return;
  vscode.window.createTerminal({ name: 'Log in', cwd: spec.checkout }).show();
  await notify('showWarningMessage', message, { run }, { [resume]: 'resumeRun' });
}

/**
 * Announces the end of a run, unless the user cancelled it or has already been told that a task is
 * waiting.
 */
export async function announceEnd(view: RunView) {
  const { run, status, halt, tasks } = view;
  if (status === 'succeeded') return announceSuccess(view);
  if (!halt || halt.reason === 'cancelled') return;
  if (halt.reason === 'waiting' && hasCards(view)) return;
  const resume = { 'Resume…': 'resumeRun' };
  if (halt.reason === 'paused') {
    return notify('showInformationMessage', `"${view.spec.title}" is paused.`, { run }, resume);
  }
  const loggedOut = tasks.find(lacksLogin);
  if (loggedOut) return offerLogin(view, loggedOut);
  const failed = tasks.find(({ state, log }) => state === 'failed' && log);
  const buttons = {
    ...(failed && { 'Show Log': 'showLog' }),
    ...(failed && TASK_ABILITIES.agentLog(failed) && { "Show Agent's Log": 'showAgentLog' }),
    ...resume,
  };
  const message = `The run halted. ${halt.message}`;
  await notify('showWarningMessage', message, { run, task: failed?.id }, buttons);
}

export function offerResume({ run, spec }: RunView, why: string) {
  const message = `"${spec.title}" was not resumed automatically, because ${why}.`;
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
