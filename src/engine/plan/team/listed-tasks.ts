import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { byLikeness, taskLabel } from '../../base/words';
import type { Plan } from '../plan';
import { leavesOf, resolveReference, targetsOf, type Target } from '../read/references/targets';
import { yamlText } from './block';
import type { ListEditor } from './list-edits';
import type { WorkstreamNode } from './workstream-node';

/** The tasks and groups that an item of `tasks` names: `3`, `Task 3`, `1-3` or `1, 2`. Empty if a part names none. */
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
export function listedTasks(plan: Plan, streams: WorkstreamNode[], editor: ListEditor) {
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
