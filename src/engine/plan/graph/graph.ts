import { groupBy, uniqueBy } from '../../base/collections';
import type { Diagnostic } from '../../base/diagnostic';
import type { Span, TextEdit } from '../../base/text';
import { taskLabel } from '../../base/words';
import type { Config } from '../config/config';
import { normalizePath, pathKey } from '../paths';
import type { FileEntry, Plan, Task } from '../plan';

export type Mode = 'sequential' | 'graph' | 'solo' | 'team';
export type EdgeReason = 'declared' | 'creates' | 'overlap' | 'barrier' | 'order';
export type Isolation = 'in-process' | 'worktree';
export type PrStrategy = 'bundled' | 'one-per-workstream';

export interface Edge {
  /** The task that must land first. */
  id: string;
  reason: EdgeReason;
  /** Plain words for a person, such as "both write src/a.ts". */
  why: string;
}

/** What the scheduler runs: a task, a workstream with no tasks, or a whole solo plan. */
export interface GraphTask {
  id: string;
  name: string;
  heading: Span;
  /** The text that its agent is asked to carry out. */
  body: Span;
  /**
   * Text that its agent gets first: the introductions of its groups and phase, and its amendments.
   */
  context: Span[];
  /** Repository-relative, with forward slashes and no `./`. May be directories or globs. */
  writes: string[];
  reads: string[];
  /** The files in `writes` that the task says it creates. */
  creates: string[];
  needs: Edge[];
  workstream: string | null;
  done: boolean;
  /**
   * Whether the task may finish without changing a file. `unless-denied` allows that only if none
   * of its agent's tool calls was denied.
   */
  mayChangeNothing: 'yes' | 'unless-denied' | 'no';
  /** As written in `**agent:** NAME`. Other tools' plans put a role there, such as `backend-dev`. */
  namedAgent?: string;
  /**
   * The task is for a person: its agent is `human`, or it names no agent and its wording says so.
   */
  manual?: boolean;
  /** The task only checks earlier work, so it is not expected to change anything. */
  isCheck?: boolean;
  /** Its own commands, which must pass before it lands. */
  checks?: string[];
  /** The later task that it lands together with, because it cannot pass `verify` alone. */
  landsWith?: { id: string; why: string };
  /** The message of its own `git commit -m`. */
  commitMessage?: string;
  /** Its `sh` and `bash` code blocks, which only the `shell` agent runs. */
  scripts: { language: 'sh' | 'bash'; code: string }[];
}

export interface Workstream {
  id: string;
  subagentType: string | null;
  /** Paths in the form of `GraphTask.writes`. Empty when the scope is unknown. */
  scope: string[];
  /** As it will run: a workstream with an unknown scope gets a worktree. */
  isolation: Isolation;
  /**
   * The workstreams that this one waits for, from its own `blocked_by` and the others' `blocks`.
   */
  blockedBy: string[];
  /** Counts from 0. */
  wave: number;
  tasks: string[];
}

/** Plain data, so that a run can store it and a page can draw it. Never holds a cycle. */
export interface Graph {
  mode: Mode;
  /** One sentence on why the plan runs in this mode. */
  modeReason: string;
  concurrency: number;
  /** In written order. */
  tasks: GraphTask[];
  tiers: string[][];
  workstreams: Workstream[];
  prStrategy: PrStrategy | null;
  /** The monorepo package that the plan belongs to. The graph's paths include it. */
  packageFolder?: string;
}

/** The config and the repository's files, passed in so that analysis does no I/O of its own. */
export interface PlanContext {
  config: Config;
  /** The plan's repository-relative path, with forward slashes. */
  planPath?: string;
  /** Absent outside a repository, where no file is reported missing. */
  files?: RepositoryFiles;
}

export interface RepositoryFiles {
  /** Absolute, so that an absolute path inside the repository can be understood. */
  root: string;
  exists(path: string): boolean;
  /** The names in a folder (`''` is the root). Folders end in `/`. */
  list(folder: string): string[];
  /**
   * Reads a source file. Returns the same object until the file changes, so it can be a cache key.
   */
  read?(path: string): { text: string } | undefined;
}

export interface Analysis {
  plan: Plan;
  graph: Graph;
  /** Sorted by position. Includes the parser's diagnostics from `plan`. */
  diagnostics: Diagnostic[];
}

/**
 * A task, a workstream, or a gate: an unlabelled node that only carries edges and never appears in
 * a message.
 */
export interface Vertex {
  label?: string;
}

/** A task while its graph is being built. */
export interface TaskNode extends Vertex {
  label: string;
  task: Task;
  /** Its place in written order. */
  index: number;
  /** With normalized paths. */
  writes: FileEntry[];
  reads: FileEntry[];
  /**
   * The task declares no dependencies and the others do so only in prose, so it stays in written
   * order.
   */
  keepsPlace?: boolean;
}

/** An edge while the graph is being built: `from` waits for `need`. */
export interface Link<T = TaskNode> {
  from: T;
  need: T;
  reason: EdgeReason;
  why: string;
  /** The text that causes it. */
  span?: Span;
  /** The edits that remove it. Absent for a link that the user did not write. */
  remove?: () => TextEdit[];
}

export function nodeOf(task: Task, index: number, { files }: PlanContext): TaskNode {
  const entries = task.files.map((file) => ({
    ...file,
    path: normalizePath(file.path, files?.root),
  }));
  const distinct = (reading: boolean) =>
    uniqueBy(
      entries.filter(({ action }) => (action === 'read') === reading),
      ({ action, path }) => `${action} ${pathKey(path)}`,
    );
  return { label: taskLabel(task.id), task, index, writes: distinct(false), reads: distinct(true) };
}

export const isAnnotated = ({ annotations, formatNeeds }: Task) =>
  annotations.length > 0 || formatNeeds !== undefined;

export const isPending = ({ task }: TaskNode) => !task.done;

export const idsOf = (nodes: TaskNode[]) => nodes.map(({ task }) => task.id);

export function needsIn<T>(links: Pick<Link<T>, 'from' | 'need'>[]): (from: T) => T[] {
  const byOwner = groupBy(links, ({ from }) => from);
  return (from) => byOwner.get(from)?.map(({ need }) => need) ?? [];
}
