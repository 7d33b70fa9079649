import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, Refusal, type Problem } from '../engine/api/basics';
import { debug } from '../engine/api/log';
import { inBackground } from './background';
import { showText } from './documents/documents';
import { goToPlace } from './plans/document';
import { plain, PREVIEW } from './text';

interface NextStep {
  /** Replaces the engine's message if that one refers to the command line. */
  message?: string;
  button: string;
  take(): Thenable<unknown>;
}

/**
 * Opens a page of the manual in its own Markdown preview. `markdown.showPreview` is not used,
 * because its preview switches to whichever Markdown file is active.
 */
export const openManual = (page: string) =>
  vscode.commands.executeCommand(
    'vscode.openWith',
    vscode.Uri.file(join(__dirname, '..', 'docs', page)),
    PREVIEW,
    { preview: false },
  );

/** The action to offer for a problem, keyed by the problem's code. */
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

/** Rewords a problem for the editor, and adds the label of its action button, if it has one. */
export function inEditorWords(problem: Problem): Problem & { button?: string } {
  const { message = problem.message, button } = nextStepOf(problem) ?? {};
  return { ...problem, message, button };
}

const ONE_LINE = 55;

/** Shows an error in one notification, with a button that goes to its location if it has one. */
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
  else if (choice === 'Show All') await showText('Problems.txt', messageOf(error));
  else if (choice && place) await goToPlace(place);
}

/** Runs work that the user is waiting for, and shows any failure instead of throwing it. */
export async function showingErrors<T>(work: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await work();
  } catch (error) {
    showError(error);
  }
}
