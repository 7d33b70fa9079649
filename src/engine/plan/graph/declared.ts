import type { Diagnostic } from '../../base/diagnostic';
import { taskLabel } from '../../base/words';
import { normalizePath, pathKey } from '../paths';
import type { FormatName, Plan } from '../plan';
import { leavesOf, resolveReference } from '../read/references/targets';
import { removeReference } from './edits';
import type { PlanContext } from './graph';
import type { Link, TaskNode } from './node';
import { passedOver } from './passed-over';
import { checkAnnotation } from './reference-checks';

const FORMAT_REASONS: Partial<Record<FormatName, string>> = {
  taskmaster: "Task Master's dependencies, or else its order, put it first",
  speckit: "Spec Kit's phases and [P] marks put it first",
  kiro: "Kiro's waves put it first",
};

/** The edges that the plan, its format and the config state outright. */
export function declaredLinks(plan: Plan, nodes: TaskNode[], context: PlanContext) {
  const byId = new Map(nodes.map((node) => [node.task.id, node]));
  const [links, diagnostics] = [[] as Link[], [] as Diagnostic[]];
  const link = (from: TaskNode, id: string, cause: Pick<Link, 'why' | 'span' | 'remove'>) => {
    const need = byId.get(id);
    if (need) links.push({ from, need, reason: 'declared', ...cause });
  };
  for (const node of nodes) {
    const { id, annotations, formatNeeds = [], heading } = node.task;
    for (const annotation of annotations) {
      const checked = checkAnnotation(plan, id, annotation);
      diagnostics.push(...checked.diagnostics);
      for (const { reference, target } of checked.targets) {
        const why = `depends_on names ${taskLabel(target.id)}`;
        const remove = () => removeReference(plan.text, annotation, reference);
        // A task that names its own group means the rest of it.
        const needs = leavesOf(target).filter((leaf) => leaf !== id || leaf === target.id);
        for (const need of needs) link(node, need, { why, span: reference.span, remove });
      }
    }
    diagnostics.push(...passedOver(plan, node.task));
    for (const need of formatNeeds) {
      link(node, need, {
        why: FORMAT_REASONS[plan.format] ?? "the plan's layout puts it first",
        span: heading,
      });
    }
  }
  for (const ids of sequencesFor(context)) {
    const listed = ids.flatMap((id) => resolveReference(plan, { id, name: undefined }));
    const members = [...new Set(listed.flatMap(leavesOf))].flatMap((id) => byId.get(id) ?? []);
    const why = 'the config lists them under sequential';
    members
      .filter(({ task }) => !task.done)
      .forEach((node, index, pending) => {
        const before = pending[index - 1];
        if (before) link(node, before.task.id, { why, span: node.task.heading });
      });
  }
  return { links, diagnostics };
}

function sequencesFor({ config, planPath, files }: PlanContext): string[][] {
  const keyOf = (path: string) => pathKey(normalizePath(path, files?.root));
  return config.planloom.sequential
    .filter(({ plan }) => planPath !== undefined && keyOf(plan) === keyOf(planPath))
    .map(({ tasks }) => tasks.map(String));
}
