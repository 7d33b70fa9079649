import * as vscode from 'vscode';
import { taskTitle } from '../run-model/appearance';
import type { RunNode } from '../run-model/nodes';
import { pick } from '../run-model/targets';
import type { Command, Services } from '../services';
import { plain } from '../text';
import { trusted } from '../trust';
import type { FileInConflict } from './store';
import { documentOfTab } from './tabs';
import { shows } from './versions';

function candidates(files: FileInConflict[], from: RunNode | vscode.Uri | undefined) {
  if (from && 'run' in from) {
    return files.filter(
      ({ conflict, file }) =>
        conflict.run === from.run && conflict.task.id === from.task && file.path === from.file,
    );
  }
  const uri = from ?? documentOfTab(vscode.window.tabGroups.activeTabGroup.activeTab);
  const shown = files.filter((target) => uri && shows(uri, target));
  return from || shown.length ? shown : files.filter(({ file }) => !file.resolved);
}

/** A command on a file in conflict: that of a row, of an editor, or one that the user picks. */
export const onFile = (act: (services: Services, target: FileInConflict) => unknown): Command =>
  trusted(async (services, from?: RunNode | vscode.Uri) => {
    const items = candidates(services.conflicts.files(), from).map((target) => ({
      label: plain(target.file.path),
      description: plain(target.conflict.branches?.task ?? taskTitle(target.conflict.task)),
      value: target,
    }));
    const target = await pick('Which file?', items, 'There is no open conflict here.');
    return target && act(services, target);
  });
