import type { Problem } from '../../base/refusal';
import { positionsIn } from '../../base/text';
import type { Analysis } from '../../plan/graph/graph';

/** A checked plan, for `check --json` and the library. `errors` and `warnings` are its config's. */
export function checkJson(
  file: string,
  { plan, graph, diagnostics }: Analysis,
  errors: Problem[],
  warnings: Problem[],
) {
  const inConfig = (severity: 'error' | 'warning', problems: Problem[]) =>
    problems.map(({ code, place, message }) => ({ code, severity, ...place, message }));
  const positionOf = positionsIn(plan.text);
  return {
    file,
    mode: graph.mode,
    concurrency: graph.concurrency,
    tiers: graph.tiers,
    tasks: graph.tasks.map(({ id, name, heading, writes, reads, needs, workstream }) => ({
      id,
      name,
      line: positionOf(heading.start).line,
      writes,
      reads,
      needs: needs.map((need) => ({ id: need.id, reason: need.reason })),
      workstream,
    })),
    diagnostics: [
      ...inConfig('error', errors),
      ...inConfig('warning', warnings),
      ...diagnostics.map(({ code, severity, span, message }) => ({
        code,
        severity,
        ...positionOf(span.start),
        message,
      })),
    ],
  };
}
