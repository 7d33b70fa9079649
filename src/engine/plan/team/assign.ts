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
import type { WorkstreamNode } from './workstream-node';

/** Fills each workstream's members: from its `tasks`, or else with the tasks that its scope holds. */
export function assignTasks(
  plan: Plan,
  nodes: TaskNode[],
  streams: WorkstreamNode[],
  editor: ListEditor,
) {
  const { owners, diagnostics } = listedTasks(plan, streams, editor);
  const scopes = new PathIndex<WorkstreamNode>();
  for (const stream of streams)
    for (const path of stream.workstream.scope) scopes.add(path, stream);
  const holds = (stream: WorkstreamNode, path: string) =>
    stream.workstream.scope.some((p) => covers(p, path));
  const straying = (stream: WorkstreamNode, node: TaskNode) =>
    stream.workstream.scope.length === 0
      ? []
      : pathsInside(node.writes).filter((path) => !holds(stream, path));
  const widen = (stream: WorkstreamNode, paths: string[]) =>
    paths.length === 0 ? [] : editor.add(stream.written, 'scope', paths);
  const isOpen = ({ written }: WorkstreamNode) => written.tasks.length === 0;

  function assignTo(stream: WorkstreamNode, node: TaskNode): Fix {
    // A list of tasks replaces assignment by scope, so it must name those that the workstream has.
    const kept = isOpen(stream) ? stream.members.filter(({ index }) => index < nodes.length) : [];
    const ids = idsOf([...kept, node].sort((a, b) => a.index - b.index));
    const beyond = straying(stream, node);
    return {
      title: `Assign to ${stream.label}${beyond.length > 0 ? ', and widen its scope' : ''}`,
      edits: [...editor.add(stream.written, 'tasks', ids), ...widen(stream, beyond)],
    };
  }

  function unassigned(node: TaskNode, candidates: WorkstreamNode[]): Diagnostic {
    const names = listOf(candidates.map(({ label }) => label));
    let cause = `writes in the scope of ${names}`;
    if (candidates.length === 0) cause = "writes nothing in any workstream's scope";
    else if (!candidates.some(isOpen)) cause += ', whose tasks leave it out';
    const message = `${node.label} ${cause}, so it belongs to no one workstream. Add it to the tasks of one.`;
    return diagnostic('unassigned-task', node.task.heading, message, {
      related: candidates.slice(0, 5).map(pointTo),
      fixes: () =>
        unique([...candidates, ...streams])
          .slice(0, 4)
          .map((l) => assignTo(l, node)),
    });
  }

  function outOfScope(node: TaskNode, stream: WorkstreamNode): Diagnostic[] {
    const beyond = new Set(straying(stream, node));
    return node.writes
      .filter(({ path }) => !isOutsideRepository(path) && beyond.delete(path))
      .map(({ path, span }) => {
        const message = `${node.label} writes ${path}, outside the scope of its workstream ${stream.label}. Widen the scope, or move the task.`;
        const fixes = () => [
          { title: `Add ${path} to the scope of ${stream.label}`, edits: widen(stream, [path]) },
        ];
        return diagnostic('out-of-scope', span, message, { related: [pointTo(stream)], fixes });
      });
  }

  for (const node of nodes) {
    const touched = unique(
      pathsInside(node.writes).flatMap((path) => scopes.overlapping(path).map((e) => e.value)),
    );
    const open = (streams.length === 1 ? streams : touched).filter(isOpen);
    const whole = open.filter((stream) => straying(stream, node).length === 0);
    const fitting = whole.length > 0 ? whole : open;
    const stream = owners.get(node.task.id) ?? (fitting.length === 1 ? fitting[0] : undefined);
    stream?.members.push(node);
    if (!isPending(node)) continue;
    diagnostics.push(...(stream ? outOfScope(node, stream) : [unassigned(node, touched)]));
  }
  return diagnostics;
}

const pointTo = ({ label, paths, written }: WorkstreamNode) => ({
  span: (paths[0] ?? written.id).span,
  message: `The scope of ${label}`,
});
