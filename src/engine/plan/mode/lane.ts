import type { Fix } from '../../base/diagnostic';
import type { Spanned } from '../../base/text';
import type { Workstream } from '../graph';
import type { Link, TaskNode, Vertex } from '../graph/node';
import type { ExecutionMode, WrittenWorkstream } from './block';

/** A workstream while its graph is being built. */
export interface Lane extends Vertex {
  label: string;
  written: WrittenWorkstream;
  /** Normalized. */
  paths: Spanned<string>[];
  /** In written order. */
  members: TaskNode[];
  /** Hold no cycle. */
  blockers: Link<Lane>[];
  workstream: Workstream;
}

/** The workstreams stay in the block, so that going back to a team loses nothing. */
export const goSolo = ({ modeSpan }: Pick<ExecutionMode, 'modeSpan'>): Fix => ({
  title: 'Go solo',
  edits: [{ span: modeSpan, text: 'solo' }],
});
