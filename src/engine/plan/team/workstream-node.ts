import type { Spanned } from '../../base/text';
import type { Workstream } from '../graph/graph';
import type { Link, TaskNode, Vertex } from '../graph/node';
import type { WrittenWorkstream } from './block';

/** A workstream while its graph is being built. */
export interface WorkstreamNode extends Vertex {
  label: string;
  written: WrittenWorkstream;
  /** Normalized. */
  paths: Spanned<string>[];
  /** In written order. */
  members: TaskNode[];
  /** The workstreams that it waits for, with any cycle already broken. */
  blockers: Link<WorkstreamNode>[];
  workstream: Workstream;
}
