import * as vscode from 'vscode';
import { groupItem, runItem, taskItem } from './items';
import { groupsOf, type RunNode } from './nodes';
import type { RunStore } from './store';

/** Runs, then workstreams or tiers, then tasks. */
export class RunTree implements vscode.TreeDataProvider<RunNode> {
  constructor(private readonly runs: RunStore) {}

  getChildren(node?: RunNode): RunNode[] {
    if (!node) return this.runs.all().map(({ run }) => ({ run }));
    const { run, group } = node;
    const view = this.runs.get(run);
    if (!view || node.task) return [];
    const groups = groupsOf(view);
    if (!group && groups.size) return [...groups.keys()].map((group) => ({ run, group }));
    const tasks = group ? (groups.get(group) ?? []) : view.tasks;
    return tasks.map(({ id }) => ({ run, group, task: id }));
  }

  getParent({ run, group, task }: RunNode): RunNode | undefined {
    if (task) return { run, group };
    return group ? { run } : undefined;
  }

  getTreeItem(node: RunNode): vscode.TreeItem {
    return Object.assign(this.draw(node), {
      id: JSON.stringify([node.run, node.group, node.task]),
    });
  }

  private draw({ run, group, task }: RunNode): vscode.TreeItem {
    const view = this.runs.get(run);
    // Cleaned up since its row was listed. A redraw is on its way.
    if (!view) return new vscode.TreeItem('');
    const found = view.tasks.find(({ id }) => id === task);
    if (found) return taskItem(view, found);
    if (group) return groupItem(group, groupsOf(view).get(group) ?? []);
    return runItem(view, view === this.runs.all()[0]);
  }
}
