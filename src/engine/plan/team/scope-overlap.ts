import { unique } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import type { Span } from '../../base/text';
import { listOf } from '../../base/words';
import { sharedPath } from '../graph/implicit-edges';
import { ancestryOf, needsFirst } from '../graph/order';
import { PathIndex } from '../graph/path-index';
import { covers } from '../paths';
import { goSolo, type ExecutionMode } from './block';
import type { ListEditor } from './list-edits';
import { blockersOf } from './waves';
import type { WorkstreamNode } from './workstream-node';

/** Workstreams that share a path and could run together. Reported on the later one's entry. */
export function scopeOverlaps(streams: WorkstreamNode[], block: ExecutionMode, editor: ListEditor) {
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
