import { fieldsOf } from '../base/json';
import type { Graph, PlanContext } from '../plan/graph/graph';
import { covers, isOutsideRepository, normalizePath } from '../plan/paths';
import { itemsOf, lineOf } from './answer';

export interface ScopeChange {
  workstream: string;
  add: string[];
  remove: string[];
  reason: string;
}

/** The proposed changes that make sense for this plan. Says in `rejected` why not the others. */
export function scopeChanges(
  items: unknown[],
  { workstreams }: Graph,
  { files }: PlanContext,
  rejected: string[],
): ScopeChange[] {
  return items.flatMap((item, index) => {
    const fields = fieldsOf(item);
    const [id, reason] = [lineOf(fields.workstream), lineOf(fields.reason)];
    const scope = workstreams.find((workstream) => workstream.id === id)?.scope;
    if (!scope || !reason) {
      const why =
        id && reason ? `there is no workstream ${id}` : 'it lacks a workstream or a reason';
      rejected.push(`Scope change ${index + 1}: ${why}.`);
      return [];
    }
    const sound = (verb: string, paths: unknown, objectionTo: (path: string) => string | false) =>
      itemsOf(paths, rejected)
        .map(lineOf)
        .filter(Boolean)
        .map((path) => normalizePath(path, files?.root))
        .filter((path) => {
          const objection = objectionTo(path);
          if (objection) rejected.push(`${verb} ${path} in the scope of ${id}: ${objection}.`);
          return !objection;
        });
    const add = sound('Including', fields.add, (path) =>
      isOutsideRepository(path)
        ? 'it is outside the repository'
        : scope.some((entry) => covers(entry, path)) && 'it is there already',
    );
    const remove = sound(
      'No longer including',
      fields.remove,
      (path) => !scope.some((entry) => covers(entry, path)) && 'it is not there',
    );
    return add.length + remove.length > 0 ? { workstream: id, add, remove, reason } : [];
  });
}
