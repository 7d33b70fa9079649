import * as vscode from 'vscode';
import { count, formatCost, Refusal } from '../engine/api/basics';
import {
  draftPlan,
  type DraftOptions,
  type DraftProgress,
  type DraftResult,
} from '../engine/api/runs';
import { showText } from './documents/documents';
import { showGraphOf } from './graph/view';
import { documentOf, save } from './plans/document';
import type { Services } from './services';
import { plain } from './text';

const TITLE = 'Draft a Plan';

const askFor = async (prompt: string, placeHolder?: string) =>
  vscode.window.showInputBox({
    title: TITLE,
    prompt: plain(prompt),
    placeHolder,
    ignoreFocusOut: true,
  });

export async function draftFromIdea(services: Services) {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Refusal('Open a git repository, then draft a plan for it.');
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  const typed =
    folder &&
    (
      await askFor(
        'Describe the change, or paste the address of a GitHub issue. An agent reads the repository and writes the plan.',
        'Let people export invoices as CSV',
      )
    )?.trim();
  if (!typed) return;
  const brief = /^https?:\/\/\S+$/.test(typed) ? { from: typed } : { idea: typed };
  await draft(services, { ...brief, cwd: folder.uri.fsPath });
}

/** Menus pass a URI, code actions pass it as a string, and the Command Palette passes nothing. */
export async function draftFromFile(services: Services, given?: vscode.Uri | string) {
  const uri =
    (typeof given === 'string' ? vscode.Uri.parse(given) : given) ??
    vscode.window.activeTextEditor?.document.uri;
  const folder =
    uri && (vscode.workspace.getWorkspaceFolder(uri) ?? vscode.workspace.workspaceFolders?.[0]);
  if (uri?.scheme !== 'file' || !folder)
    throw new Refusal('Open a saved document in a git repository, then draft a plan from it.');
  const idea = await askFor(
    `An agent turns ${vscode.workspace.asRelativePath(uri)} into a new plan, and leaves it as it is. Add instructions, or leave this empty.`,
  );
  if (idea === undefined) return;
  await save(await documentOf(uri.fsPath));
  await draft(services, { idea, from: uri.fsPath, cwd: folder.uri.fsPath });
}

async function draft({ runs }: Services, brief: DraftOptions) {
  const controller = new AbortController();
  const progress = new RoundProgress(() => controller.abort());
  let next: unknown;
  try {
    await draftPlan({
      ...brief,
      signal: controller.signal,
      onProgress: (update) => progress.show(update),
      answer(question) {
        progress.hide();
        return askFor(question, 'Your answer');
      },
      async revise(result) {
        progress.hide();
        const plan = await documentOf(result.file);
        await vscode.window.showTextDocument(plan, {
          viewColumn: vscode.ViewColumn.One,
          preview: false,
        });
        showGraphOf(plan, runs);
        const choice = await chooseNext(result);
        if (choice === RUN) next = plan.uri;
        if (typeof choice !== 'object') return undefined;
        // The agent revises the plan as the user has edited it.
        await save(plan);
        return choice.change;
      },
    });
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    progress.hide();
  }
  if (next) await vscode.commands.executeCommand('planloom.runPlan', next);
}

const [RUN, CHANGE, FINDINGS] = ['Run Plan…', 'Ask for a Change…', 'Show Findings'] as const;

/**
 * Offers the next steps until the user runs the plan, asks for a change or dismisses the message.
 */
async function chooseNext(
  result: DraftResult,
): Promise<typeof RUN | { change: string } | undefined> {
  const { shape, rounds, costUSD, warnings, uncovered } = result;
  const findings = [...uncovered.map((each) => `No task seems to cover: ${each}`), ...warnings];
  const missed =
    uncovered.length > 0
      ? ` No task seems to cover ${count(uncovered.length, 'requirement')}.`
      : '';
  const message = `The plan has ${shape}. It took ${count(rounds, 'round')} (cost: ${formatCost(costUSD)}).${missed}`;
  const buttons = [RUN, CHANGE, ...(findings.length > 0 ? [FINDINGS] : [])];
  for (;;) {
    const choice = await vscode.window.showInformationMessage(message, ...buttons);
    if (choice === RUN || choice === undefined) return choice;
    if (choice === FINDINGS) await showText('Findings.txt', findings.join('\n'));
    const change = choice === CHANGE && (await askFor('What should change in the plan?'))?.trim();
    if (change) return { change };
  }
}

/** The notification that shows while the agent works, and not while the user is being asked. */
class RoundProgress {
  private shown: { reporter: vscode.Progress<{ message: string }>; end: () => void } | undefined;

  constructor(private readonly cancel: () => void) {}

  show({ agent, round, feedback, activity, costUSD }: DraftProgress) {
    if (!this.shown) this.open();
    const work =
      feedback.length > 0 ? `is fixing ${count(feedback.length, 'finding')}` : 'is drafting';
    const parts = [
      `Round ${round}: ${agent} ${work}`,
      costUSD !== null && formatCost(costUSD),
      activity,
    ];
    this.shown?.reporter.report({ message: plain(parts.filter(Boolean).join(' · ')) });
  }

  hide() {
    this.shown?.end();
    this.shown = undefined;
  }

  private open() {
    const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
    void vscode.window.withProgress(options, (reporter, token) => {
      token.onCancellationRequested(this.cancel);
      return new Promise<void>((end) => (this.shown = { reporter, end }));
    });
  }
}
