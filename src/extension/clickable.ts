import { entryOf } from '../engine/api/basics';
import * as vscode from 'vscode';

const aliases = new Map<string, string>();

/**
 * Returns a command with no arguments that runs the given one. VS Code forgets the arguments of a
 * row, a lens or a status bar item as soon as it starts to redraw it, and so loses a click that
 * arrives meanwhile. A command without arguments is always found.
 */
export function clickable({ title, command, arguments: args = [] }: vscode.Command) {
  const key = JSON.stringify([command, args]);
  const alias = entryOf(aliases, key, () => {
    const id = `planloom.click.${aliases.size}`;
    vscode.commands.registerCommand(id, () =>
      vscode.commands.executeCommand(command, ...(args as unknown[])),
    );
    return id;
  });
  return { title, command: alias };
}
