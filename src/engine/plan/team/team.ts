import { groupBy, unique, uniqueBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import type { Spanned } from '../../base/text';
import { outside } from '../graph/file-checks';
import {
  idsOf,
  isPending,
  nodeOf,
  type Link,
  type PlanContext,
  type TaskNode,
  type Vertex,
} from '../graph/graph';
import { chain } from '../graph/implicit-edges';
import { needsFirst } from '../graph/order';
import { PathIndex } from '../graph/path-index';
import { covers, isGlob, isOutsideRepository, normalizePath, ROOT } from '../paths';
import type { Plan } from '../plan';
import { expandBraces, isSurelyPath, looksLikePath } from '../read/files/path-shape';
import { TooLarge } from '../read/limits';
import { assignTasks } from './assign';
import type { ExecutionMode, WorkstreamNode, WrittenWorkstream } from './block';
import { listEditor } from './list-edits';
import { workstreamTasks } from './stand-ins';
import { arrangeWaves, blockersOf, scopeOverlaps } from './waves';

const NO_PATH = /^(n\/a|none|tbd|todo|unknown|\?+|-|\.{3}|…)$/i;
const SPACED_PATH = /^[\w.-]+\/(?:[\p{L}\p{N}_/-]*[\p{L}\p{N}] )+[\p{L}\p{N}_-]+(?:\.\w+|\/)$/u;

interface Surroundings {
  root: string | undefined;
  /** Whether the scope is a YAML list, where one word is a path. */
  inList: boolean;
  /**
   * Whether a path exists in the repository or in a task, which distinguishes the folder `docs`
   * from the word.
   */
  isKnown: (path: string) => boolean;
}

/** The paths in a scope. An entry may be one path, several, or prose. May throw `TooLarge`. */
function scopePaths(
  entries: Spanned<string>[],
  { root, inList, isKnown }: Surroundings,
): Spanned<string>[] {
  const normalize = (written: string) => normalizePath(written, root);
  return entries.flatMap(({ value, span }) => {
    const entry = value.trim();
    if (entry === '') return [];
    const words = entry
      .split(/\s+|[,;](?![^{]*\})/)
      .map((word) => word.replace(/^\(([^)]*)$|^([^(]*)\)$|^\((.*)\)$/, '$1$2$3'))
      .map((word) => word.replace(/^[`'"]+|[`'"]+[.:]?$|(?<=\w)[.:]$/g, ''))
      .filter((word) => word !== '');
    const isProse = entry.split(/[,;](?![^{]*\})/).length < words.length;
    const isPath = (word: string) =>
      isProse
        ? isSurelyPath(word) || (word.includes('/') && isKnown(normalize(word)))
        : isGlob(word) ||
          word === ROOT ||
          looksLikePath(word) ||
          inList ||
          isKnown(normalize(word));
    // A path with a space in it, such as `docs/User Guide.md`.
    const isOnePath = isProse && (isKnown(normalize(entry)) || SPACED_PATH.test(entry));
    const paths = isOnePath ? [entry] : words.filter((word) => !NO_PATH.test(word) && isPath(word));
    return paths
      .flatMap((path) => expandBraces(path, span))
      .map((p) => ({ value: normalize(p), span }));
  });
}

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

/**
 * Orders all of a workstream's tasks after all of its blockers' tasks, before the order within
 * either is known. A gate node at each end of a workstream keeps the number of links linear.
 */
export function blockerLinks(streams: WorkstreamNode[]) {
  const ends = new Map(streams.map((stream) => [stream, { start: {}, end: {} }]));
  const links: Link<Vertex>[] = [];
  for (const [{ members, blockers }, { start, end }] of ends) {
    const inside = { reason: 'order', why: '' } as const;
    links.push({ from: end, need: start, ...inside });
    for (const node of members) {
      links.push({ from: node, need: start, ...inside }, { from: end, need: node, ...inside });
    }
    for (const link of blockers) {
      links.push({ ...link, from: start, need: ends.get(link.need)?.end ?? end });
    }
  }
  const gates = needsFirst(streams, blockersOf).flatMap((stream): Vertex[] =>
    Object.values(ends.get(stream) ?? {}),
  );
  return { gates, links };
}

/** Each workstream's tasks in turn, the first of them after the last of each blocker. */
export function workstreamLinks({ streams, streamOf }: Team, order: TaskNode[]): Link[] {
  const membersOf = groupBy(order, (node) => streamOf.get(node));
  const place = new Map(order.map((node, index) => [node, index]));
  const lastOf = new Map<WorkstreamNode, TaskNode[]>();
  return needsFirst(streams, blockersOf).flatMap((stream) => {
    const members = membersOf.get(stream) ?? [];
    const { links, last } = chain(members, `workstream ${stream.label} runs its tasks in order`);
    const waits = uniqueBy(
      stream.blockers.flatMap(({ need, why }) =>
        (lastOf.get(need) ?? []).map((n) => ({ need: n, why })),
      ),
      ({ need }) => need,
    );
    // Those that wait for a finished workstream wait for its blockers instead.
    lastOf.set(stream, last ? [last] : waits.map(({ need }) => need));
    const from = members.find(isPending);
    if (!from) return links;
    // Only after a cycle was broken can a blocker come later.
    const earlier = waits.filter(({ need }) => (place.get(need) ?? 0) < (place.get(from) ?? 0));
    return [...earlier.map((wait): Link => ({ from, reason: 'declared', ...wait })), ...links];
  });
}
