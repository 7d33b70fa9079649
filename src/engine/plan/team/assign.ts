import { unique } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { byLikeness, listOf, taskLabel } from '../../base/words';
import { idsOf, isPending, type TaskNode } from '../graph/graph';
import { pathsInside } from '../graph/graph-task';
import { PathIndex } from '../graph/path-index';
import { covers, isOutsideRepository } from '../paths';
import type { Plan } from '../plan';
import { leavesOf, resolveReference, targetsOf, type Target } from '../read/references/targets';
import { yamlText, type ListEditor, type WorkstreamNode } from './block';

/**
 * Resolves an item of `tasks`, such as `3`, `Task 3`, `1-3` or `1, 2`, to tasks and groups. The
 * result is empty if any part of the item does not resolve.
 */
export function targetsListed(plan: Plan, item: string): Target[] {
  const find = (id = '') => resolveReference(plan, { id: id.trim(), name: undefined }).slice(0, 1);
  const parts = item.split(',').map((part) => {
    const bare = part.trim().replace(/^tasks?\s+/i, '');
    const exact = find(bare);
    if (exact.length > 0) return exact;
    const [, first, last] = /^([^-–]+)[-–]([^-–]+)$/.exec(bare) ?? [];
    const [[from], [to], all] = [find(first), find(last), targetsOf(plan)];
    return from && to ? all.slice(all.indexOf(from), all.indexOf(to) + 1) : [];
  });
  return parts.every((targets) => targets.length > 0) ? parts.flat() : [];
}

/** Which workstream lists each task. */
function listedTasks(plan: Plan, streams: WorkstreamNode[], editor: ListEditor) {
  const [owners, diagnostics] = [new Map<string, WorkstreamNode>(), [] as Diagnostic[]];
  for (const stream of streams) {
    for (const item of stream.written.tasks) {
      const { value, span } = item;
      const removal = () => ({
        title: `Remove ${value}`,
        edits: editor.remove(stream.written, 'tasks', item),
      });
      const ids = targetsListed(plan, value).flatMap(leavesOf);
      if (ids.length === 0) {
        const message = `"${value}" is not the id of a task in this plan. List an existing task, or remove it.`;
        const free = () => plan.tasks.map(({ id }) => id).filter((id) => !owners.has(id));
        const fixes = () => [
          ...byLikeness(value, free(), String)
            .slice(0, 3)
            .map((id) => ({
              title: `Change to ${taskLabel(id)}`,
              edits: [{ span, text: yamlText(id) }],
            })),
          removal(),
        ];
        diagnostics.push(diagnostic('unknown-task', span, message, { fixes }));
      }
      for (const id of ids) if (!owners.has(id)) owners.set(id, stream);
      const taken = ids.find((id) => owners.get(id) !== stream);
      const owner = taken === undefined ? undefined : owners.get(taken);
      if (!owner) continue;
      const message = `${taskLabel(taken ?? '')} is already among the tasks of ${owner.label}. List it in one workstream only.`;
      const related = [{ span: owner.written.id.span, message: `${owner.label} lists it first` }];
      const fixes = () => (ids.length === 1 ? [removal()] : []);
      diagnostics.push(diagnostic('mode-schema', span, message, { related, fixes }));
    }
  }
  return { owners, diagnostics };
}

/**
 * Assigns each task to the workstream that lists it in `tasks`, or else to the one whose scope
 * covers its files.
 */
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
    // A `tasks` list replaces assignment by scope, so it must also name the workstream's current
    // tasks.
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
