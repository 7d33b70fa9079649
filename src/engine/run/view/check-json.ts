import type { Problem } from '../../base/refusal';
import { positionsIn } from '../../base/text';
import type { Analysis } from '../../plan/graph/graph';

/** A checked plan, for `check --json` and the library. `config` holds the errors in its config. */
export function checkJson(file: string, { plan, graph, diagnostics }: Analysis, config: Problem[]) {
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
      ...config.map(({ code, place, message }) => ({
        code,
        severity: 'error' as const,
        ...place,
        message,
      })),
      ...diagnostics.map(({ code, severity, span, message }) => ({
        code,
        severity,
        ...positionOf(span.start),
        message,
      })),
    ],
  };
}
