import * as vscode from 'vscode';
import { count, Refusal } from '../../engine/api/basics';
import {
  cancelRun,
  collectGarbage,
  doctor,
  forceUnlock,
  openPullRequest,
  type RunView,
} from '../../engine/api/runs';
import { showText } from '../documents/documents';
import { confirm } from '../notice';
import { ownRuns } from '../remembered';
import { pick } from '../run-model/targets';
import type { Services } from '../services';
import { plain } from '../text';
import { announcePullRequests } from './notifications';

export const busy = <T>(work: () => Promise<T>) =>
  vscode.window.withProgress({ location: { viewId: 'planloom.runs' } }, work);

export async function cancel({ runs, context }: Services, { run, spec }: RunView) {
  const detail =
    'Their worktrees and the work that has landed are kept, and you can resume the run.';
  if (!(await confirm(`Stop the agents of "${spec.title}"?`, detail, 'Stop Agents'))) return;
  // The run is forgotten first, so that a reload while the agents are stopping does not resume it.
  ownRuns(context).remove(run);
  const handle = runs.handleOf(run);
  if (handle) handle.cancel();
  else runs.put(await busy(() => cancelRun({ cwd: spec.checkout, run })));
}

export async function cleanUp({ poller }: Services, view: RunView) {
  const { run, spec, branch, status, tasks } = view;
  const unfinished =
    'It can then no longer be resumed. Work that has not landed is saved to a ref. ';
  const detail = `This removes its worktrees, task branches and logs. ${status === 'halted' ? unfinished : ''}The branch ${branch} stays.`;
  if (!(await confirm(`Clean up "${spec.title}"?`, detail, 'Clean Up'))) return;
  const { saved, kept } = await busy(() => collectGarbage(spec.checkout, { run }));
  await poller.refresh();
  if (kept.length) throw new Refusal(kept.join(' '));
  if (!saved.length) return;
  const refs = count(saved.length, 'git ref');
  const message = tasks.every(({ state, attempt }) => state === 'merged' || attempt === 0)
    ? `All the work of this run had landed. Earlier versions of it are kept in ${refs}.`
    : `Work that had not landed was saved to ${refs}.`;
  if (await vscode.window.showInformationMessage(message, 'Show How to Get It Back')) {
    const content = saved.map(({ ref, restore }) => `# ${ref}\n${restore}\n`).join('\n');
    await showText('Saved work.sh', content);
  }
}

export async function pullRequest({ runs }: Services, view: RunView) {
  if (!view.pullRequests.length) {
    const detail = 'This pushes the branch, and opens the pull request with gh.';
    if (!(await confirm(`Open a pull request from ${view.branch}?`, detail, 'Push and Open')))
      return;
    const { spec, run } = view;
    view = await busy(() => openPullRequest(spec.checkout, run));
    runs.put(view);
  }
  await announcePullRequests(view);
}

function chooseFolder() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const items = folders.map(({ name, uri }) => ({ label: plain(name), value: uri.fsPath }));
  return pick('Which folder?', items, 'Open a folder in a git repository first.');
}

export async function releaseLock() {
  const folder = await chooseFolder();
  if (!folder) return;
  const released = await forceUnlock(folder);
  void vscode.window.showInformationMessage(
    released ? 'The lock is released.' : 'No lock is held.',
  );
}

export async function checkSetup() {
  const folder = await chooseFolder();
  if (!folder) return;
  const icons = { ok: 'pass', warning: 'warning', error: 'error' };
  const checks = await busy(() => doctor(folder));
  // The list has no colours, so what is wrong comes first.
  const items = (['error', 'warning', 'ok'] as const)
    .flatMap((wanted) => checks.filter(({ status }) => status === wanted))
    .map(({ name, status, message }) => ({
      label: `$(${icons[status]}) ${plain(name)}`,
      detail: plain(message),
    }));
  const placeHolder = 'Select a check to read its whole message';
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'What a Run Needs',
    placeHolder,
  });
  if (chosen) await vscode.window.showInformationMessage(chosen.detail, { modal: true });
}
