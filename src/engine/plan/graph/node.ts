import { groupBy, uniqueBy } from '../../base/collections';
import type { TextEdit, Span } from '../../base/text';
import { taskLabel } from '../../base/words';
import { normalizePath, pathKey } from '../paths';
import type { FileEntry, Task } from '../plan';
import type { EdgeReason, PlanContext } from './graph';

/** A task, a workstream, or an unlabelled gate that only carries edges and is in no message. */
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
  /** It declares nothing, in a plan whose other tasks do so only in prose. */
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
