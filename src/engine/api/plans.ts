// The API's entry for plans and the config. It reads files but starts no process, not even git, so
// the language server can load it in an untrusted workspace.
import type { Severity } from '../base/diagnostic';
import type { Problem } from '../base/refusal';
import { positionsIn } from '../base/text';
import { checkPlan as checkPlanText } from '../plan/check';
import { configWarnings, planContext } from '../plan/disk/context';
import { readPlanFile } from '../plan/disk/plan-file';
import type { Edge, Graph, Mode } from '../plan/graph/graph';
import { tiersOf } from '../plan/graph/shape';

export { parseYaml, readYaml, yaml } from '../base/yaml/source';
export { describeAllowed, schemaAt, typesOf, type YamlPath } from '../base/yaml/schema';
export { analyzePlan } from '../plan/analyze';
export { checkPlan as checkPlanText } from '../plan/check';
export type { AgentSettings, Config } from '../plan/config/config.generated';
export { withSequential, withSetup } from '../plan/config/edit';
export { BUILT_IN_AGENT_NAMES, defaultConfig, parseConfig } from '../plan/config/parse-config';
export { critiquePlan, judgeable, type Critique } from '../plan/critique/critique-plan';
export { isOtherPlanFile, looksLikePlan, OTHER_PLAN_FILES } from '../plan/detect';
export { loadConfig, lostOrders, readConfig } from '../plan/disk/config-file';
export { configFolder, findRoot, planContext } from '../plan/disk/context';
export { newPlanPath, readPlanFile } from '../plan/disk/plan-file';
export {
  effectiveConcurrency as computeEffectiveConcurrency,
  type ConcurrencyLimits,
} from '../plan/graph/shape';
export { addDependency, lineEnd, setAgent } from '../plan/graph/edits';
export { HUMAN } from '../plan/graph/graph-task';
export type {
  Analysis,
  Edge,
  EdgeReason,
  Graph,
  GraphTask,
  Isolation,
  Mode,
  PlanContext,
  Workstream,
} from '../plan/graph/graph';
export { describeShape, tiersOf } from '../plan/graph/shape';
export { analyzeForAnnotating, annotatePlan, type Annotated } from '../plan/infer/annotate';
export { parsePlan } from '../plan/parse';
export { isGlob, isOutsideRepository, normalizePath, ROOT } from '../plan/paths';
export type { Plan } from '../plan/plan';
export { lineStart, spanAt } from '../plan/read/markdown/lines';
export { TASK_WORD } from '../plan/read/markdown/task-heading';
export {
  leavesOf,
  resolveReference,
  targetsOf,
  type Target,
} from '../plan/read/references/targets';
export { MODE_SCHEMA, readExecutionMode, type ListKey } from '../plan/team/block';
export { targetsListed } from '../plan/team/assign';

/** What `planloom check --json` prints. */
export interface PlanCheck {
  file: string;
  mode: Mode;
  concurrency: number;
  /** The ids of the tasks, in groups that can run together. */
  tiers: string[][];
  tasks: {
    id: string;
    name: string;
    line: number;
    writes: string[];
    reads: string[];
    needs: Pick<Edge, 'id' | 'reason'>[];
    workstream: string | null;
  }[];
  diagnostics: {
    code?: string;
    severity: Severity;
    message: string;
    /** Set when the diagnostic is in the config, and not in the plan. */
    file?: string;
    line?: number;
    column?: number;
  }[];
}

/** Analyzes a plan file, and collects the errors and warnings of the config that applies to it. */
export function analyzePlanFile(file: string) {
  const text = readPlanFile(file);
  const { context, configProblems } = planContext(file);
  return { ...checkPlanText(text, context), configProblems, configWarnings: configWarnings(file) };
}

/** Returns a plan's graph, and the diagnostics of the plan and its config. It runs nothing. */
export function checkPlan(file: string): PlanCheck {
  const { plan, graph, diagnostics, configProblems, configWarnings } = analyzePlanFile(file);
  const inConfig = (severity: Severity, problems: Problem[]) =>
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
      ...inConfig('error', configProblems),
      ...inConfig('warning', configWarnings),
      ...diagnostics.map(({ code, severity, span, message }) => ({
        code,
        severity,
        ...positionOf(span.start),
        message,
      })),
    ],
  };
}

/** The tiers of the tasks that are not done yet, which are those that `describeShape` counts. */
export const tiersLeft = ({ tasks }: Graph) => tiersOf(tasks.filter(({ done }) => !done));
