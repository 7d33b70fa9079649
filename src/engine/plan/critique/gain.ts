import { groupBy, uniqueBy } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { lineEnding, slice, type TextEdit } from '../../base/text';
import { listOf, tasksLabel } from '../../base/words';
import { buildGraph } from '../build-graph';
import { insertAt, lineEnd } from '../graph/edits';
import { needsIn, type Graph, type GraphTask, type PlanContext } from '../graph/graph';
import { ancestryOf, componentsOf, needsFirst } from '../graph/order';
import { effectiveConcurrency, tiersOf, WAVE_LIMIT } from '../graph/shape';
import { inferDraft, type Draft } from '../infer/draft';
import { provenNeeds } from '../infer/infer';
import { pathKey, ROOT } from '../paths';
import type { Plan } from '../plan';
import { readDocument } from '../read/markdown/document';
import { lineStart } from '../read/markdown/lines';
import { freeName, goSolo, readExecutionMode, yamlText, type ExecutionMode } from '../team/block';

// The edits that switch a plan to solo mode. For every mode, the caller checks that the result is
// valid.

export function soloEdits(plan: Plan): Fix[] {
  const { block } = readExecutionMode(plan);
  if (block) return block.mode === 'team' ? [goSolo(block)] : [];
  const edits = [newSection(plan, ['mode: solo'])];
  return plan.executionModeSection ? [] : [{ title: 'Go solo', edits }];
}

/** Removes a section that says only `mode: solo`, so that the plan's own dependencies decide again. */
export function plainEdits({ text, executionModeSection: section }: Plan): Fix[] {
  const onlySolo = /^#.*\s+(?:(?:`{3,}|~{3,})\w*\s+)?mode: *solo\s*(?:`{3,}|~{3,})?\s*$/;
  if (!section || !onlySolo.test(slice(text, section.span))) return [];
  const start = lineEnd(text, text.slice(0, section.span.start).trimEnd().length);
  const span = { start: Math.min(start, section.span.start), end: section.span.end };
  return [{ title: 'Remove the Execution Mode section', edits: [{ span, text: '' }] }];
}

/**
 * Returns the edits that switch a plan to team mode. Workstreams that the user wrote are kept. If
 * there are none, they are generated from `waves`.
 */
export function teamEdits(plan: Plan, waves: Wave[], context: PlanContext): Fix[] {
  const { block } = readExecutionMode(plan);
  if (plan.executionModeSection && block?.mode !== 'solo') return [];
  if (block && block.workstreams.length > 0) return [ownTeam(plan, block, context)];
  if (waves.length === 0) return [];
  const lines = workstreamLines(waves);
  const edits = block
    ? intoBlock(plan, block, lines)
    : [newSection(plan, ['mode: team', ...lines])];
  return [{ title: 'Write the team block', edits }];
}

/**
 * Switches to the block's existing workstreams, and adds one for any tasks that are in none of
 * them.
 */
function ownTeam(plan: Plan, block: ExecutionMode, context: PlanContext): Fix {
  const edits = [{ span: block.modeSpan, text: 'team' }];
  const { tasks } = buildGraph(plan, { ...block, mode: 'team' }, context).graph;
  const strays = tasks.filter(({ done, workstream }) => !done && workstream === null);
  const last = block.workstreams.at(-1)?.span;
  if (strays.length === 0 || !last) return { title: 'Go team', edits };

  const { text } = plan;
  const ids = strays.map(({ id }) => id);
  const name = freeName(nameOf(strays), new Set(block.workstreams.map(({ id }) => id.value)));
  const entry = `{ id: ${yamlText(name)}, scope: ${list(writesOf(strays))}, isolation: worktree, tasks: ${list(ids)} }`;
  const bullet = /^ *- +$/.exec(text.slice(lineStart(text, last.start), last.start))?.[0];
  const added = bullet
    ? insertAt(lineEnd(text, last.end), lineEnding(text) + bullet + entry)
    : insertAt(last.end, `, ${entry}`);
  return { title: `Go team, with a workstream for ${tasksLabel(ids)}`, edits: [...edits, added] };
}

const list = (items: string[]) => `[${items.map(yamlText).join(', ')}]`;

const writesOf = (tasks: GraphTask[]) =>
  uniqueBy(
    tasks.flatMap(({ writes }) => writes),
    pathKey,
  );

function newSection({ text }: Plan, yaml: string[]): TextEdit {
  // A fence that is never closed would swallow the section.
  const last = readDocument(text).fences.at(-1);
  const unclosed = last && !last.close ? /`{3,}|~{3,}/.exec(slice(text, last)) : null;
  const lines = [...(unclosed ?? []), '', '## Execution Mode', '', '```yaml', ...yaml, '```', ''];
  const eol = lineEnding(text);
  return insertAt(text.length, (text.endsWith('\n') ? '' : eol) + lines.join(eol));
}

function intoBlock(plan: Plan, block: ExecutionMode, lines: string[]): TextEdit[] {
  const { text, executionModeSection: { yaml } = { yaml: block.modeSpan } } = plan;
  const written = slice(text, yaml);
  const start = yaml.start + written.search(/\S/);
  const end = yaml.start + written.trimEnd().length;
  const newLine = lineEnding(text) + text.slice(lineStart(text, start), start);
  const { source, modeSpan, prStrategy } = block;
  if (!source.has(['workstreams']) && !source.has(['team']) && text[start] !== '{') {
    return [{ span: modeSpan, text: 'team' }, insertAt(end, newLine + lines.join(newLine))];
  }
  const comments = written.match(/(?<=^|\s)#.*/g) ?? [];
  const head = [...comments, 'mode: team', ...(prStrategy ? [`pr_strategy: ${prStrategy}`] : [])];
  return [{ span: { start, end }, text: [...head, ...lines].join(newLine) }];
}

function workstreamLines(waves: Wave[]): string[] {
  const [lines, taken] = [['workstreams:'], new Set<string>()];
  let blockers: string[] = [];
  for (const wave of waves) {
    blockers = wave.map((tasks) => {
      const id = freeName(nameOf(tasks), taken);
      const writesAnywhere = wave.length === 1 && tasks.some(({ writes }) => writes.length === 0);
      lines.push(
        `  - id: ${yamlText(id)}`,
        `    scope: ${list(writesAnywhere ? [ROOT] : writesOf(tasks))}`,
        // An agent may write more files than its task lists, and only a worktree isolates those.
        '    isolation: worktree',
        ...(blockers.length > 0 ? [`    blocked_by: ${list(blockers)}`] : []),
        `    tasks: ${list(tasks.map((task) => task.id))}`,
      );
      return id;
    });
  }
  return lines;
}

/** A workstream's name, made from that of its first task. */
function nameOf([first]: GraphTask[]): string {
  const words = first?.name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !/^(a|an|the|and|of|to|for|in|into|with)$/.test(word));
  return telling.slice(0, 3).join('-').slice(0, 32) || 'workstream';
}

/** Explains why this team would save no time. Returns undefined if it would save some. */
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

/** Reports `team-no-gain` and `solo-could-be-team`. The plan must have no errors. */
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

/** Groups of tasks that share no file and no dependency, each in the order in which it runs. */
export type Wave = GraphTask[][];

/**
 * Arranges the pending tasks as the waves of a team. Empty if no two groups could run in parallel.
 */
export function disjointGroups(
  plan: Plan,
  context: PlanContext,
  draft = inferDraft(plan, context),
): Wave[] {
  const { tasks, needsOf } = realDependencies(plan, context, draft);
  const order = needsFirst(tasks, needsOf);
  const waves: Wave[] = [];
  for (const stage of stagesOf(order, needsOf)) {
    const groups = connectedGroups(stage, needsOf);
    const [serial, ...beside] = waves.at(-1) ?? [];
    if (serial && beside.length === 0 && groups.length === 1) serial.push(...stage);
    else waves.push(pack(groups));
  }
  return waves.some((wave) => wave.length > 1) ? waves : [];
}

/**
 * Returns a pair of tasks that are ordered only for lack of evidence, if only such pairs prevent a
 * team.
 */
export function guessedOrder(plan: Plan, context: PlanContext) {
  const draft = inferDraft(plan, context);
  const done = new Set(plan.tasks.filter((task) => task.done).map(({ id }) => id));
  const guesses = [...draft].flatMap(([task, needs]) =>
    [...needs].flatMap(([need, reason]) => (reason.startsWith('order kept') ? { task, need } : [])),
  );
  for (const { task, need } of guesses) draft.get(task)?.delete(need);
  const guess = guesses.find(({ task, need }) => !done.has(task) && !done.has(need));
  return guess && disjointGroups(plan, context, draft).length > 0 ? guess : undefined;
}

type NeedsOf = (task: GraphTask) => GraphTask[];

/**
 * Returns the pending tasks and their real dependencies, ignoring the order that the plan's mode
 * imposes.
 */
function realDependencies(plan: Plan, context: PlanContext, draft: Draft) {
  const concurrency = {
    ...context.config.concurrency,
    maxParallelSubagents: WAVE_LIMIT,
    assumeIndependentWithoutDependsOn: true,
  };
  const config = { ...context.config, concurrency };
  const { graph } = buildGraph(plan, undefined, { ...context, config });
  const tasks = graph.tasks.filter(({ done }) => !done);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const link = (id: string, needId: string) => {
    const [from, need] = [byId.get(id), byId.get(needId)];
    return from && need ? { from, need } : [];
  };
  const known = tasks.flatMap(({ id, needs }) => needs.flatMap((need) => link(id, need.id)));
  // Tasks that share no file still depend on each other if one uses what the other creates.
  const inferred = [
    ...[...draft].flatMap(([id, needs]) => [...needs.keys()].flatMap((need) => link(id, need))),
    ...provenNeeds(plan, context).flatMap(({ subject, need }) =>
      link(subject.task.id, need.task.id),
    ),
  ];
  const components = componentsOf(tasks, needsIn([...known, ...inferred]));
  const acyclic = inferred.filter(
    ({ from, need }) => components.get(from) !== components.get(need),
  );
  return { tasks, needsOf: needsIn([...known, ...acyclic]) };
}

/** Splits the order into stages wherever every later task waits for every earlier one. */
function stagesOf(order: GraphTask[], needsOf: NeedsOf): GraphTask[][] {
  const ancestry = ancestryOf(order, needsOf);
  const stages: GraphTask[][] = [];
  let [end, awaitedByAll] = [order.length, order.length];
  for (const [start, task] of [...order.entries()].reverse()) {
    awaitedByAll = Math.min(awaitedByAll, ancestry.prefixBefore(task));
    if (awaitedByAll < start) continue;
    stages.push(order.slice(start, end));
    end = start;
  }
  return stages.reverse();
}

function connectedGroups(stage: GraphTask[], needsOf: NeedsOf): GraphTask[][] {
  const inside = new Set(stage);
  const bothWays = stage.flatMap((from) =>
    needsOf(from)
      .filter((need) => inside.has(need))
      .flatMap((need) => [
        { from, need },
        { from: need, need: from },
      ]),
  );
  const components = componentsOf(stage, needsIn(bothWays));
  return [...groupBy(stage, (task) => components.get(task)).values()];
}

/** Distributes the groups as evenly as possible over at most `WAVE_LIMIT` workstreams. */
function pack(groups: GraphTask[][]): Wave {
  if (groups.length <= WAVE_LIMIT) return groups;
  const wave: Wave = Array.from({ length: WAVE_LIMIT }, () => []);
  for (const group of groups.toSorted((a, b) => b.length - a.length)) {
    wave.reduce((least, other) => (other.length < least.length ? other : least)).push(...group);
  }
  const written = (task?: GraphTask) => task?.heading.start ?? 0;
  return wave
    .map((tasks) => tasks.sort((a, b) => written(a) - written(b)))
    .sort((a, b) => written(a[0]) - written(b[0]));
}
