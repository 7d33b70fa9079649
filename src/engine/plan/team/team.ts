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
import type { WorkstreamNode } from './workstream-node';

export interface Team {
  streams: WorkstreamNode[];
  streamOf: Map<TaskNode, WorkstreamNode>;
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
  const streams = block.workstreams.map((workstream) => {
    const inList = block.source.has([...workstream.path, 'scope', 0]);
    try {
      const stream = streamOf(
        workstream,
        scopePaths(workstream.scope, { root: files?.root, inList, isKnown }),
      );
      scopeFaults.push(...scopeProblems(stream, block));
      return stream;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      scopeFaults.push(diagnostic('too-large', error.span, error.message));
      return streamOf(workstream, []);
    }
  });
  const editor = listEditor(plan.text, block);
  const diagnostics = [
    ...scopeFaults,
    ...arrangeWaves(streams, editor),
    ...scopeOverlaps(streams, block, editor),
    ...assignTasks(plan, nodes, streams, editor),
  ];

  const taskIds = new Set(idsOf(nodes));
  const idle = streams.filter(({ members }) => members.length === 0);
  const clashes = ({ workstream }: WorkstreamNode) => taskIds.has(workstream.id);
  for (const { written, workstream } of idle.filter(clashes)) {
    const message = `A workstream with no tasks runs as the task ${workstream.id}, and the plan has one already. Give it tasks, or another id.`;
    diagnostics.push(diagnostic('mode-schema', written.id.span, message));
  }
  const alone = idle.filter((stream) => !clashes(stream));
  const tasks = workstreamTasks(
    plan,
    alone.map((stream) => stream.written),
  );
  const standIns = alone.flatMap((stream, index) => {
    const task = tasks[index];
    if (!task) return [];
    task.files = stream.paths.map(({ value, span }) => ({ path: value, action: 'write', span }));
    stream.members = [{ ...nodeOf(task, nodes.length + index, context), label: stream.label }];
    return stream.members;
  });

  for (const { workstream, members } of streams) workstream.tasks = idsOf(members);
  const memberships = streams.flatMap((stream) =>
    stream.members.map((node) => [node, stream] as const),
  );
  return { streams, streamOf: new Map(memberships), standIns, diagnostics };
}

function streamOf(written: WrittenWorkstream, paths: WorkstreamNode['paths']): WorkstreamNode {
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

function scopeProblems(
  { label, paths, written }: WorkstreamNode,
  { source }: ExecutionMode,
): Diagnostic[] {
  if (paths.length === 0) {
    const message = `The scope of ${label} names no path, so it cannot be checked against the others, and ${label} gets its own worktree. List its files and folders, such as src/api/.`;
    return [diagnostic('unknown-scope', source.spanOf([...written.path, 'scope']), message)];
  }
  return paths.flatMap(({ value, span }) =>
    isOutsideRepository(value) ? outside(value, span) : [],
  );
}
