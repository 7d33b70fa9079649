import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { count } from '../../base/words';
import type { Analysis, PlanContext } from '../graph/graph';
import { levelsOf } from '../graph/order';
import { annotatingFix, draftFor, writeDraft } from './annotate';

/** Says what annotating would gain, for a plan that is sequential only for want of annotations. */
export function sequentialPlan(analysis: Analysis, context: PlanContext): Diagnostic[] {
  const pending = analysis.graph.tasks.filter(({ done }) => !done);
  const [first] = pending;
  if (!first || pending.length < 2 || context.config.concurrency.maxParallelSubagents === 1)
    return [];

  const draft = draftFor(analysis, context);
  const needsOf = ({ id, needs }: typeof first) => [
    ...(draft.get(id)?.keys() ?? []),
    ...needs.filter(({ reason }) => reason === 'declared').map((need) => need.id),
  ];
  const needs = new Map(pending.map((task) => [task.id, needsOf(task)]));
  const levels = levelsOf([...needs.keys()], (id) => needs.get(id) ?? []);
  // A task on a cycle, which the config's `sequential` can make, has no level.
  const tiers = new Set(levels.values()).size + pending.length - levels.size;

  const gain =
    tiers < pending.length
      ? `With inferred depends_on lines they would run in ${count(tiers, 'tier')}.`
      : 'Each seems to need the one before it, so inferred depends_on lines would gain nothing.';
  const message = `No task has depends_on, so these ${pending.length} tasks run one at a time. ${gain}`;
  const fixes = () => annotatingFix(() => writeDraft(draft, analysis, context));
  return [diagnostic('sequential-plan', first.heading, message, { fixes })];
}
