import { tiersLeft } from '../../engine/api/plans';
import { ThemeIcon, type TreeItem } from 'vscode';
import type { RunView, TaskView } from '../../engine/api/runs';
import { plain } from '../text';

/** A row of the runs view. Commands on a run or a task take one as their argument. */
export interface RunNode {
  run: string;
  /** The name of a tier or a workstream. */
  group?: string;
  task?: string;
  /** A child row of a conflicting task sets `file` for a path, or `action` for a command. */
  file?: string;
  action?: string;
  /** The index of a remark beneath a run or a task. */
  remark?: number;
}

export interface Row {
  node: RunNode;
  item: TreeItem;
  children: Row[];
}

/** A run's tasks by workstream, else by tier. Empty where groups would add nothing. */
export function groupsOf({ spec, tasks }: RunView): Map<string, TaskView[]> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const groups = spec.workstreams.length
    ? spec.workstreams.map(({ id, tasks }) => [id, tasks] as const)
    : [
        ...tiersLeft(spec).map((ids, index) => [`Tier ${index + 1}`, ids] as const),
        ['Done before the run', spec.tasks.flatMap(({ id, done }) => (done ? id : []))] as const,
      ];
  const filled = groups
    .map(([name, ids]) => [name, ids.flatMap((id) => byId.get(id) ?? [])] as const)
    .filter(([, members]) => members.length);
  return new Map(filled.length > 1 && filled.length < tasks.length ? filled : []);
}

/** A row that runs a command on the run or task above it. */
export function actionRow(
  parent: RunNode,
  action: string,
  icon: string,
  text: string,
  { description = '', tooltip = '' } = {},
): Row {
  const label = plain(text);
  const whole = description ? `${label}, ${plain(description)}` : label;
  const item = {
    label,
    description: plain(description),
    tooltip: tooltip || whole,
    accessibilityInformation: { label: whole },
    iconPath: new ThemeIcon(icon),
    command: { command: `planloom.${action}`, title: label, arguments: [parent] },
  };
  return { node: { ...parent, action }, item, children: [] };
}

/** A task's id in the plan's text. An amendment can renumber it there, while its id in the run stays. */
export const planIdOf = ({ spec }: RunView, id: string) =>
  spec.tasks.find((task) => task.id === id)?.planId ?? id;
