import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Problem } from '../engine/base/refusal';

interface NextStep {
  /** In place of the engine's message, where that one speaks of the command line. */
  message?: string;
  button: string;
  take(): Thenable<unknown>;
}

export const openManual = (page: string) =>
  vscode.commands.executeCommand(
    'markdown.showPreview',
    vscode.Uri.file(join(__dirname, '..', 'docs', page)),
  );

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
