import { join } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_FILE, listOf, Refusal } from '../engine/api/basics';
import {
  commandsOf,
  describeValue,
  filesOfInit,
  proposeInit,
  tryInit,
  without,
  writeInit,
  type InitProposal,
  type Tried,
} from '../engine/api/runs';
import { inBackground } from './background';
import { showText } from './documents/documents';
import { openedAs, save } from './plans/document';
import { plain } from './text';

const TITLE = 'Set Up This Repository';

const underWay = new Set<string>();

/** Proposes settings, tries them, and writes those that are approved. Returns the first file that it wrote. */
export async function setUp(path: string): Promise<string | undefined> {
  const { checkout } = await proposeInit(path);
  if (underWay.has(checkout)) throw new Refusal('This repository is being set up already.');
  const file = join(checkout, CONFIG_FILE);
  underWay.add(checkout);
  try {
    await save(openedAs(file));
    const chosen = await choose(await proposeInit(checkout));
    const trial = chosen && (await tryWithProgress(chosen));
    if (!trial || !(await confirm(trial.tried, trial.sound))) return undefined;
    const files = filesOfInit(trial.sound).map((name) => join(checkout, name));
    for (const written of files) await save(openedAs(written));
    writeInit(trial.sound);
    return files[0];
  } finally {
    underWay.delete(checkout);
  }
}

async function choose(proposal: InitProposal): Promise<InitProposal | undefined> {
  const { settings, found } = proposal;
  if (settings.length === 0) {
    const message = `${found} There is nothing to add to ${CONFIG_FILE}.`;
    inBackground('Telling', Promise.resolve(vscode.window.showInformationMessage(plain(message))));
    return undefined;
  }
  const items = settings.map((setting) => ({
    label: setting.key,
    description: describeValue(setting),
    detail: setting.why,
    picked: true,
  }));
  // The commands already in the config are tried too, so they must be shown before they run.
  const own = commandsOf({ ...proposal, settings: [] }).map((line) => ` It also runs: ${line}`);
  const next = commandsOf(proposal).length > 0 ? ' OK tries these in a scratch worktree.' : '';
  const picked = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: found + next + own.join(''),
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!picked?.length) return undefined;
  const unpicked = items.filter((item) => !picked.includes(item)).map(({ label }) => label);
  return without(proposal, unpicked);
}

const tryWithProgress = (proposal: InitProposal) =>
  vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: TITLE, cancellable: true },
    async (progress, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      const onStep = (step: string) => progress.report({ message: plain(step) });
      try {
        return await tryInit(proposal, { signal: controller.signal, onStep, edit });
      } catch (error) {
        if (controller.signal.aborted) return undefined;
        throw error;
      }
    },
  );

/** Offers a failed command for editing, and shows its output meanwhile. */
async function edit({ name, command, output, message }: Tried): Promise<string | undefined> {
  const close = await showText(`${name}.log`, `$ ${command}\n${output}\n`);
  const edited = await vscode.window.showInputBox({
    title: TITLE,
    prompt: `${message} Edit the ${name} command to try again, or cancel to do without it.`,
    value: command,
    ignoreFocusOut: true,
  });
  await close();
  return edited;
}

async function confirm(tried: Tried[], sound: InitProposal): Promise<boolean> {
  const { settings } = sound;
  const failed = tried.some(({ result }) => result === 'failed');
  const results = tried.map(({ message }) => message).join(' ');
  const lines = settings.map((setting) => `${setting.key}: ${describeValue(setting)}`);
  const detail = [results, lines.join('\n')].filter(Boolean).join('\n\n');
  const isSound = tried.every(({ result }) => result === 'passed');
  const show = isSound ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const question =
    settings.length === 0
      ? `Nothing is left to write to ${CONFIG_FILE}.`
      : `Write ${failed ? 'the other' : 'these'} settings to ${listOf(filesOfInit(sound))}?`;
  const answers = settings.length > 0 ? ['Write'] : [];
  return (await show(question, { modal: true, detail }, ...answers)) === 'Write';
}
