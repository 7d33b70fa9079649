import { entryOf, groupBy, unique, uniqueBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import type { Span, Spanned } from '../../base/text';
import { byLikeness, listOf } from '../../base/words';
import { breakCycles } from '../graph/cycles';
import { lineEnd } from '../graph/edits';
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
import { misspeltAgent } from '../graph/graph-task';
import { chain, sharedPath } from '../graph/implicit-edges';
import { ancestryOf, levelsOf, needsFirst } from '../graph/order';
import { PathIndex } from '../graph/path-index';
import { WAVE_LIMIT } from '../graph/shape';
import { covers, isGlob, isOutsideRepository, normalizePath, ROOT } from '../paths';
import type { CodeBlock, Plan, Task } from '../plan';
import { expandBraces, isSurelyPath, looksLikePath } from '../read/files/path-shape';
import { TooLarge } from '../read/limits';
import { codeBlock, readDocument } from '../read/markdown/document';
import { findHeadings } from '../read/markdown/outline';
import { assignTasks } from './assign';
import {
  goSolo,
  listEditor,
  yamlText,
  type ExecutionMode,
  type ListEditor,
  type WorkstreamNode,
  type WrittenWorkstream,
} from './block';

const NO_PATH = /^(n\/a|none|tbd|todo|unknown|\?+|-|\.{3}|…)$/i;
const SPACED_PATH = /^[\w.-]+\/(?:[\p{L}\p{N}_/-]*[\p{L}\p{N}] )+[\p{L}\p{N}_-]+(?:\.\w+|\/)$/u;

interface Surroundings {
  root: string | undefined;
  /** Whether the scope is a YAML list. In a list, any item of one word is taken as a path. */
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
  /** A synthetic task for each workstream that has no tasks of its own. */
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
    ...block.workstreams.flatMap(({ subagentType: value, path }) =>
      value
        ? misspeltAgent(
            { value, span: block.source.spanOf([...path, 'subagent_type']) },
            context.config,
          )
        : [],
    ),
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

/**
 * Returns links that run each workstream's tasks in order, and make its first pending task wait for
 * the last task of each workstream that blocks it.
 */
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
    // If this workstream has no pending task, its dependents wait for its blockers instead.
    lastOf.set(stream, last ? [last] : waits.map(({ need }) => need));
    const from = members.find(isPending);
    if (!from) return links;
    // A blocker can come later in the order only if a cycle was broken. Such links are dropped.
    const earlier = waits.filter(({ need }) => (place.get(need) ?? 0) < (place.get(from) ?? 0));
    return [...earlier.map((wait): Link => ({ from, reason: 'declared', ...wait })), ...links];
  });
}

const blockersOf = ({ blockers }: WorkstreamNode) => blockers.map(({ need }) => need);

/** Resolves `blocked_by` and `blocks`, and gives each workstream its blockers and its wave. */
function arrangeWaves(streams: WorkstreamNode[], editor: ListEditor): Diagnostic[] {
  const { links, unknown } = resolveBlocks(streams, editor);
  const acyclic = breakCycles(streams, links);
  for (const link of acyclic.links) link.from.blockers.push(link);
  for (const [stream, wave] of levelsOf(streams, blockersOf)) {
    const blockedBy = unique(blockersOf(stream).map(({ workstream }) => workstream.id));
    Object.assign(stream.workstream, { wave, blockedBy });
  }
  const faults = [...unknown, ...acyclic.diagnostics];
  // Until those errors are fixed, the waves are not the intended ones.
  return faults.length > 0 ? faults : largeWaves(streams, editor);
}

function resolveBlocks(streams: WorkstreamNode[], editor: ListEditor) {
  const byId = new Map(streams.map((stream) => [stream.workstream.id, stream]));
  const [links, unknown] = [new Map<string, Link<WorkstreamNode>>(), [] as Diagnostic[]];
  for (const stream of streams) {
    for (const key of ['blocked_by', 'blocks'] as const) {
      for (const item of stream.written[key]) {
        const { value, span } = item;
        const other = byId.get(value);
        const removeItem = () => editor.remove(stream.written, key, item);
        if (other) {
          const [from, need] = key === 'blocks' ? [other, stream] : [stream, other];
          const why = `workstream ${from.label} is blocked by ${need.label}`;
          // An edge may be written in both `blocks` and `blocked_by`, so removing it must remove
          // both.
          const pair = JSON.stringify([from.label, need.label]);
          const twin = links.get(pair);
          const remove = () => [...(twin?.remove?.() ?? []), ...removeItem()];
          links.set(pair, { from, need, reason: 'declared', why, span, ...twin, remove });
        } else if (!/^none$/i.test(value)) {
          const others = () => [...byId.keys()].filter((id) => id !== stream.label);
          const message = `There is no workstream ${value}. Name one of this block's workstreams, or remove it from ${key}.`;
          const fixes = () => [
            ...byLikeness(value, others(), String)
              .slice(0, 3)
              .map((id) => ({ title: `Change to ${id}`, edits: [{ span, text: yamlText(id) }] })),
            { title: `Remove ${value}`, edits: removeItem() },
          ];
          unknown.push(diagnostic('unknown-workstream', span, message, { fixes }));
        }
      }
    }
  }
  return { links: [...links.values()], unknown };
}

function largeWaves(streams: WorkstreamNode[], editor: ListEditor): Diagnostic[] {
  const waves = groupBy(streams, ({ workstream }) => workstream.wave);
  return [...waves].flatMap(([wave, members]) => {
    const extra = members[WAVE_LIMIT];
    if (!extra) return [];
    const names = listOf(members.map(({ label }) => label));
    const message = `Wave ${wave + 1} has ${members.length} workstreams (${names}), and at most ${WAVE_LIMIT} can share a wave. Put the rest after one of them with blocked_by.`;
    return diagnostic('wave-too-large', extra.written.id.span, message, {
      related: members
        .slice(0, WAVE_LIMIT)
        .map(({ label, written }) => ({ span: written.id.span, message: `${label} is in it too` })),
      fixes: () => [{ title: 'Sequence the rest', edits: sequenceExtras(streams, editor) }],
    });
  });
}

/**
 * Moves each workstream that does not fit to the first wave with room, along with any that depend
 * on it.
 */
function sequenceExtras(streams: WorkstreamNode[], editor: ListEditor) {
  const [waves, waveOf] = [new Map<number, WorkstreamNode[]>(), new Map<WorkstreamNode, number>()];
  const at = (wave: number) => entryOf(waves, wave, (): WorkstreamNode[] => []);
  return needsFirst(streams, blockersOf).flatMap((stream) => {
    const earliest = Math.max(-1, ...blockersOf(stream).map((need) => waveOf.get(need) ?? 0)) + 1;
    let wave = earliest;
    while (at(wave).length === WAVE_LIMIT) wave++;
    const blocker = wave > earliest ? at(wave - 1)[at(wave).length] : undefined;
    at(wave).push(stream);
    waveOf.set(stream, wave);
    return blocker ? editor.add(stream.written, 'blocked_by', [blocker.label]) : [];
  });
}

/** Reports workstreams that share a path and could run together, on the later one's scope entry. */
function scopeOverlaps(streams: WorkstreamNode[], block: ExecutionMode, editor: ListEditor) {
  const order = needsFirst(streams, blockersOf);
  const ancestry = ancestryOf(order, blockersOf);
  const latest = new PathIndex<{ stream: WorkstreamNode; span: Span }>();
  const diagnostics: Diagnostic[] = [];
  for (const stream of order) {
    for (const { value: path, span } of stream.paths) {
      const met = latest.overlapping(path).filter(({ value }) => value.stream !== stream);
      const clashes = met.filter(({ value }) => !ancestry.follows(stream, value.stream));
      for (const entry of met) if (covers(path, entry.path)) latest.remove(entry);
      latest.add(path, { stream, span });
      const [first] = clashes;
      if (!first) continue;

      const others = unique(clashes.map(({ value }) => value.stream.label));
      const message = `Workstreams ${listOf([...others, stream.label])} share ${sharedPath(path, first.path)}, and nothing orders them. Add blocked_by, narrow a scope, or go solo.`;
      const related = clashes.slice(0, 5).map(({ path: theirs, value }) => ({
        span: value.span,
        message: `The scope of ${value.stream.label} holds ${theirs}`,
      }));
      const fixes = () => [
        {
          title: `Add blocked_by: ${listOf(others)}`,
          edits: editor.add(stream.written, 'blocked_by', others),
        },
        goSolo(block),
      ];
      diagnostics.push(diagnostic('scope-overlap', span, message, { related, fixes }));
    }
  }
  return diagnostics;
}

// Makes the single task of a solo plan that lists none.

export function planTask(plan: Plan): Task {
  const { sections, codeBlocks } = outlineOf(plan);
  const heading = sections[0]?.heading ?? { start: 0, end: lineEnd(plan.text, 0) };
  return standIn('plan', plan.title ?? 'The whole plan', heading, proseOf(plan), codeBlocks);
}

function workstreamTasks(plan: Plan, workstreams: WrittenWorkstream[]): Task[] {
  if (workstreams.length === 0) return [];
  const { sections, codeBlocks } = outlineOf(plan);
  return workstreams.map(({ id, title, span }) => {
    const section = sections.find(({ subjects }) => subjects.includes(id.value.toLowerCase()));
    if (section) return standIn(id.value, title, section.heading, section.body, codeBlocks);
    // In a plan that has tasks, the text describes other workstreams' work, so this one gets only
    // its own YAML entry.
    return standIn(id.value, title, id.span, plan.tasks.length > 0 ? span : proseOf(plan), []);
  });
}

const standIn = (id: string, name: string, heading: Span, body: Span, code: CodeBlock[]): Task => ({
  id,
  idSpan: heading,
  name,
  heading,
  body,
  files: [],
  filesList: undefined,
  annotations: [],
  steps: [],
  codeBlocks: code.filter(({ span }) => body.start <= span.start && span.start < body.end),
  done: false,
  phase: undefined,
  context: [],
});

/** Returns the span of the whole plan, without an Execution Mode section at its end. */
function proseOf({ text, executionModeSection: section }: Plan): Span {
  const endsPlan = section && section.span.start > 0 && text.slice(section.span.end).trim() === '';
  return { start: 0, end: endsPlan ? section.span.start : text.length };
}

function outlineOf({ text }: Plan) {
  const document = readDocument(text);
  const open: { level: number; body: Span }[] = [];
  const sections = findHeadings(document).map(({ start, end, level, title }) => {
    for (let last; (last = open.at(-1)) && last.level >= level; open.pop()) last.body.end = start;
    const body = { start, end: text.length };
    open.push({ level, body });
    return { subjects: subjectsOf(title), heading: { start, end }, body };
  });
  return { sections, codeBlocks: document.fences.map((fence) => codeBlock(document, fence)) };
}

/**
 * Returns the workstream ids that a heading could name: `api` for "## Workstream `api`: the
 * routes".
 */
function subjectsOf(heading: string): string[] {
  const words = heading.toLowerCase().replace(/[*`]/g, '').trim();
  const bare = words.replace(/^workstream\b[\s:]*|\sworkstream$/g, '');
  return [words, bare, ...bare.split(/[:：()]|\s[-–—]\s/)].map((subject) => subject.trim());
}
