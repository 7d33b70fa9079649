import * as vscode from 'vscode';
import type { RunView } from '../../engine/run/view/run-view';
import { RUN_ABILITIES } from '../run-model/abilities';
import { howFarMoved, type Base } from '../run-model/bases';
import type { Row } from '../run-model/nodes';
import { plain } from '../text';

/** What a finished run offers: to merge its branch, switch to it, or open a pull request. */
export function lastStepRows(view: RunView, base: Base | undefined): Row[] {
  const { run, branch, pullRequests } = view;
  const row = (action: string, icon: string, text: string, more?: string | false): Row => {
    const [label, description] = [plain(text), plain(more || '')];
    const whole = description ? `${label}, ${description}` : label;
    return {
      node: { run, action },
      item: {
        label,
        description,
        tooltip: whole,
        accessibilityInformation: { label: whole },
        iconPath: new vscode.ThemeIcon(icon),
        command: { command: `planloom.${action}`, title: label, arguments: [{ run }] },
      },
      children: [],
    };
  };
  const into = base?.base ? ` into ${base.base}` : '';
  if (base?.merged) return [row('showRunChanges', 'check', `Merged${into}`)];
  const request = pullRequests.length ? 'View the pull request' : 'Open a pull request';
  return [
    row('mergeRun', 'git-merge', `Merge${into}`, base && howFarMoved(base)),
    row('switchToBranch', 'git-branch', `Switch to ${branch}`),
    ...(RUN_ABILITIES.finished(view) ? [row('openPullRequest', 'git-pull-request', request)] : []),
  ];
}
