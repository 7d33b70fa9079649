import { unique } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { outside } from '../graph/file-checks';
import type { PlanContext } from '../graph/graph';
import { idsOf, nodeOf, type TaskNode } from '../graph/node';
import { PathIndex } from '../graph/path-index';
import { covers, isOutsideRepository } from '../paths';
import type { Plan } from '../plan';
import { TooLarge } from '../read/limits';
import { assignTasks } from './assign';
import type { ExecutionMode, WrittenWorkstream } from './block';
import { listEditor } from './list-edits';
import { scopePaths } from './scope';
import { scopeOverlaps } from './scope-overlap';
import { workstreamTasks } from './stand-ins';
import { arrangeWaves } from './waves';
import type { Lane } from './workstream-node';

export interface Team {
  lanes: Lane[];
  laneOf: Map<TaskNode, Lane>;
  /** One task for each workstream that has none. */
  standIns: TaskNode[];
  diagnostics: Diagnostic[];
}

export function formTeam(
  plan: Plan,
  block: ExecutionMode,
  nodes: TaskNode[],
  context: PlanContext,
): Team {
  const { files } = context;
  const written = new PathIndex<null>();
  for (const path of unique(nodes.flatMap(({ writes }) => writes.map((file) => file.path)))) {
    written.add(path, null);
  }
  const isKnown = (path: string) =>
    (!isOutsideRepository(path) && files?.exists(path) === true) ||
    written.overlapping(path).some((entry) => covers(path, entry.path));
  const scopeFaults: Diagnostic[] = [];
  const lanes = block.workstreams.map((workstream) => {
    const inList = block.source.has([...workstream.path, 'scope', 0]);
    try {
      const lane = laneOf(
        workstream,
        scopePaths(workstream.scope, { root: files?.root, inList, isKnown }),
      );
      scopeFaults.push(...scopeProblems(lane, block));
      return lane;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      scopeFaults.push(diagnostic('too-large', error.span, error.message));
      return laneOf(workstream, []);
    }
  });
  const editor = listEditor(plan.text, block);
  const diagnostics = [
    ...scopeFaults,
    ...arrangeWaves(lanes, editor),
    ...scopeOverlaps(lanes, block, editor),
    ...assignTasks(plan, nodes, lanes, editor),
  ];

  const taskIds = new Set(idsOf(nodes));
  const idle = lanes.filter(({ members }) => members.length === 0);
  const clashes = ({ workstream }: Lane) => taskIds.has(workstream.id);
  for (const { written, workstream } of idle.filter(clashes)) {
    const message = `A workstream with no tasks runs as the task ${workstream.id}, and the plan has one already. Give it tasks, or another id.`;
    diagnostics.push(diagnostic('mode-schema', written.id.span, message));
  }
  const alone = idle.filter((lane) => !clashes(lane));
  const tasks = workstreamTasks(
    plan,
    alone.map((lane) => lane.written),
  );
  const standIns = alone.flatMap((lane, index) => {
    const task = tasks[index];
    if (!task) return [];
    task.files = lane.paths.map(({ value, span }) => ({ path: value, action: 'write', span }));
    lane.members = [{ ...nodeOf(task, nodes.length + index, context), label: lane.label }];
    return lane.members;
  });

  for (const { workstream, members } of lanes) workstream.tasks = idsOf(members);
  const memberships = lanes.flatMap((lane) => lane.members.map((node) => [node, lane] as const));
  return { lanes, laneOf: new Map(memberships), standIns, diagnostics };
}

function laneOf(written: WrittenWorkstream, paths: Lane['paths']): Lane {
  const { id, subagentType } = written;
  const scope = unique(paths.map(({ value }) => value)).filter((p) => !isOutsideRepository(p));
  const isolation = scope.length === 0 ? 'worktree' : written.isolation;
  return {
    label: id.value,
    written,
    paths,
    members: [],
    blockers: [],
    workstream: { id: id.value, subagentType, scope, isolation, blockedBy: [], wave: 0, tasks: [] },
  };
}

function scopeProblems({ label, paths, written }: Lane, { source }: ExecutionMode): Diagnostic[] {
  if (paths.length === 0) {
    const message = `The scope of ${label} names no path, so it cannot be checked against the others, and ${label} gets its own worktree. List its files and folders, such as src/api/.`;
    return [diagnostic('unknown-scope', source.spanOf([...written.path, 'scope']), message)];
  }
  return paths.flatMap(({ value, span }) =>
    isOutsideRepository(value) ? outside(value, span) : [],
  );
}
