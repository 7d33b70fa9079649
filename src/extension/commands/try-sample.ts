import * as vscode from 'vscode';
import { createSample } from '../../engine/run/operations/sample';
import { samplesFolder } from '../activation/sample';
import type { Services } from '../services';

let opening: Promise<unknown> | undefined;

async function open(context: vscode.ExtensionContext) {
  const source = context.asAbsolutePath('examples/sample');
  const root = vscode.Uri.file(await createSample(source, samplesFolder(context)));
  await vscode.commands.executeCommand('vscode.openFolder', root, { forceNewWindow: true });
}

/** A double click opens one sample. */
export const trySample = ({ context }: Services) =>
  (opening ??= open(context).finally(() => (opening = undefined)));
