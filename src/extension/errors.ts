import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, Refusal, type Problem } from '../engine/api/basics';
import { debug } from '../engine/api/log';
import { inBackground } from './background';
import { goToPlace } from './plans/document';
import { plain, PREVIEW } from './text';

interface NextStep {
  /** In place of the engine's message, where that one speaks of the command line. */
  message?: string;
  button: string;
  take(): Thenable<unknown>;
}

/** A preview in an editor of its own. `markdown.showPreview` would follow the active Markdown file. */
export const openManual = (page: string) =>
  vscode.commands.executeCommand(
    'vscode.openWith',
    vscode.Uri.file(join(__dirname, '..', 'docs', page)),
    PREVIEW,
    { preview: false },
  );

/** Opens text in an untitled editor. */
export const showText = async (content: string, language?: string) =>
  vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content, language }));

/** By a problem's code: the button that leads on from it. */
const NEXT_STEPS: Record<string, NextStep> = {
  'no-agent': { button: 'Set Up an Agent', take: () => openManual('agents.md') },
  locked: {
    message:
      'Another run is using this repository. Wait for it to end, or stop it in the Runs view.',
    button: 'Show Runs',
    take: () => vscode.commands.executeCommand('planloom.runs.focus'),
  },
};

export const nextStepOf = ({ code = '' }: Problem): NextStep | undefined => NEXT_STEPS[code];

/** A problem as the editor says it, with the label of the button that leads on. */
export function inEditorWords(problem: Problem): Problem & { button?: string } {
  const { message = problem.message, button } = nextStepOf(problem) ?? {};
  return { ...problem, message, button };
}

const ONE_LINE = 55;

/** Shows the cause in one notification, which leads to its place when it has one. */
export function showError(error: unknown): void {
  debug('Shown to the user', error);
  inBackground('Showing an error', notify(error));
}

async function notify(error: unknown) {
  const problems: Problem[] = error instanceof Refusal ? error.problems : [];
  const [first = { message: messageOf(error) }, ...more] = problems;
  const { message, place, button } = inEditorWords(first);
  const where = place ? `${basename(place.file)}:${place.line}: ` : '';
  const rest = more.length ? ` (and ${more.length} more)` : '';
  // VS Code cuts a notification with no button to one line.
  const hidesSome =
    more.length > 0 ||
    message !== first.message ||
    (!place && !button && message.length > ONE_LINE);
  const actions = [button, place && 'Go to Problem', hidesSome && 'Show All'].flatMap(
    (each) => each || [],
  );
  const choice = await vscode.window.showErrorMessage(plain(where + message + rest), ...actions);
  if (choice && choice === button) await nextStepOf(first)?.take();
  else if (choice === 'Show All') await showText(messageOf(error));
  else if (choice && place) await goToPlace(place);
}

/** For work that the user is waiting on: a failure is shown, and not thrown. */
export async function showingErrors<T>(work: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await work();
  } catch (error) {
    showError(error);
  }
}
