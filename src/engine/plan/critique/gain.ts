import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { listOf, tasksLabel } from '../../base/words';
import { effectiveConcurrency } from '../graph/concurrency';
import type { Graph, PlanContext } from '../graph/graph';
import { tiersOf } from '../graph/shape';
import type { Plan } from '../plan';
import { goSolo, type ExecutionMode } from '../team/block';
import { disjointGroups, type Wave } from './groups';
import { teamEdits } from './switch';

/** Why this team saves no time, if it saves none. */
export function whyNoGain({ tasks, workstreams, concurrency }: Graph): string | undefined {
  const pending = tasks.filter(({ done }) => !done);
  if (pending.length === 0) return undefined;
  if (workstreams.length === 1) return 'the team has only one workstream';
  if (pending.length === 1) return 'only one task is left';
  if (tiersOf(pending).length === pending.length) return 'each task waits for the one before it';
  return concurrency === 1 ? 'the config allows only one agent at a time' : undefined;
}

export const allowsTeam = ({ config }: PlanContext) =>
  effectiveConcurrency({ ...config.concurrency, ...config.planloom, taskCount: Infinity }) > 1;

/** One sentence for each wave that has several groups. */
export const describeGroups = (waves: Wave[]) =>
  waves
    .filter((wave) => wave.length > 1)
    .map((wave) => {
      const groups = wave.map((tasks) => `[${tasksLabel(tasks.map(({ id }) => id))}]`);
      return `${listOf(groups)} share no file and no dependency.`;
    });

/** `team-no-gain` and `solo-could-be-team`, for a plan with no error. */
export function modeAdvice(
  plan: Plan,
  block: ExecutionMode,
  graph: Graph,
  context: PlanContext,
): Diagnostic[] {
  if (block.mode === 'team') {
    const cause = whyNoGain(graph);
    if (!cause) return [];
    const message = `Nothing would run side by side: ${cause}. Solo is simpler, and takes no longer.`;
    return [diagnostic('team-no-gain', block.modeSpan, message, { fixes: () => [goSolo(block)] })];
  }
  const waves = allowsTeam(context) ? disjointGroups(plan, context) : [];
  const [groups] = describeGroups(waves);
  if (!groups) return [];
  const message = `${groups} As a team, they would run side by side.`;
  const related = (waves.find((wave) => wave.length > 1) ?? []).flatMap(([first]) =>
    first ? { span: first.heading, message: 'A group starts here' } : [],
  );
  const fixes = () => teamEdits(plan, waves, context);
  return [diagnostic('solo-could-be-team', block.modeSpan, message, { related, fixes })];
}
