import { unique } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { listOf } from '../../base/words';
import { pathsInside } from '../graph/graph-task';
import { idsOf, isPending, type TaskNode } from '../graph/node';
import { PathIndex } from '../graph/path-index';
import { covers, isOutsideRepository } from '../paths';
import type { Plan } from '../plan';
import type { ListEditor } from './list-edits';
import { listedTasks } from './listed-tasks';
import type { Lane } from './workstream-node';

/** Fills each lane's members: from its `tasks`, or else with the tasks that its scope holds. */
export function assignTasks(plan: Plan, nodes: TaskNode[], lanes: Lane[], editor: ListEditor) {
  const { owners, diagnostics } = listedTasks(plan, lanes, editor);
  const scopes = new PathIndex<Lane>();
  for (const lane of lanes) for (const path of lane.workstream.scope) scopes.add(path, lane);
  const holds = (lane: Lane, path: string) => lane.workstream.scope.some((p) => covers(p, path));
  const straying = (lane: Lane, node: TaskNode) =>
    lane.workstream.scope.length === 0
      ? []
      : pathsInside(node.writes).filter((path) => !holds(lane, path));
  const widen = (lane: Lane, paths: string[]) =>
    paths.length === 0 ? [] : editor.add(lane.written, 'scope', paths);
  const isOpen = ({ written }: Lane) => written.tasks.length === 0;

  function assignTo(lane: Lane, node: TaskNode): Fix {
    // A list of tasks replaces assignment by scope, so it must name those that the lane has.
    const kept = isOpen(lane) ? lane.members.filter(({ index }) => index < nodes.length) : [];
    const ids = idsOf([...kept, node].sort((a, b) => a.index - b.index));
    const beyond = straying(lane, node);
    return {
      title: `Assign to ${lane.label}${beyond.length > 0 ? ', and widen its scope' : ''}`,
      edits: [...editor.add(lane.written, 'tasks', ids), ...widen(lane, beyond)],
    };
  }

  function unassigned(node: TaskNode, candidates: Lane[]): Diagnostic {
    const names = listOf(candidates.map(({ label }) => label));
    let cause = `writes in the scope of ${names}`;
    if (candidates.length === 0) cause = "writes nothing in any workstream's scope";
    else if (!candidates.some(isOpen)) cause += ', whose tasks leave it out';
    const message = `${node.label} ${cause}, so it belongs to no one workstream. Add it to the tasks of one.`;
    return diagnostic('unassigned-task', node.task.heading, message, {
      related: candidates.slice(0, 5).map(pointTo),
      fixes: () =>
        unique([...candidates, ...lanes])
          .slice(0, 4)
          .map((l) => assignTo(l, node)),
    });
  }

  function outOfScope(node: TaskNode, lane: Lane): Diagnostic[] {
    const beyond = new Set(straying(lane, node));
    return node.writes
      .filter(({ path }) => !isOutsideRepository(path) && beyond.delete(path))
      .map(({ path, span }) => {
        const message = `${node.label} writes ${path}, outside the scope of its workstream ${lane.label}. Widen the scope, or move the task.`;
        const fixes = () => [
          { title: `Add ${path} to the scope of ${lane.label}`, edits: widen(lane, [path]) },
        ];
        return diagnostic('out-of-scope', span, message, { related: [pointTo(lane)], fixes });
      });
  }

  for (const node of nodes) {
    const touched = unique(
      pathsInside(node.writes).flatMap((path) => scopes.overlapping(path).map((e) => e.value)),
    );
    const open = (lanes.length === 1 ? lanes : touched).filter(isOpen);
    const whole = open.filter((lane) => straying(lane, node).length === 0);
    const fitting = whole.length > 0 ? whole : open;
    const lane = owners.get(node.task.id) ?? (fitting.length === 1 ? fitting[0] : undefined);
    lane?.members.push(node);
    if (!isPending(node)) continue;
    diagnostics.push(...(lane ? outOfScope(node, lane) : [unassigned(node, touched)]));
  }
  return diagnostics;
}

const pointTo = ({ label, paths, written }: Lane) => ({
  span: (paths[0] ?? written.id).span,
  message: `The scope of ${label}`,
});
