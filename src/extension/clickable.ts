import { entryOf } from '../engine/api/basics';
import * as vscode from 'vscode';

const aliases = new Map<string, string>();

/**
 * Wraps a command and its arguments in a command that takes none. VS Code discards the arguments of
 * a tree row, a code lens or a status bar item as soon as it starts to redraw it, so a click during
 * the redraw would be lost. A command without arguments is not affected.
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
