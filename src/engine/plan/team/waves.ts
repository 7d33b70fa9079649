import { entryOf, groupBy, unique } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import type { Span } from '../../base/text';
import { byLikeness, listOf } from '../../base/words';
import { breakCycles } from '../graph/cycles';
import type { Link } from '../graph/graph';
import { sharedPath } from '../graph/implicit-edges';
import { ancestryOf, levelsOf, needsFirst } from '../graph/order';
import { PathIndex } from '../graph/path-index';
import { WAVE_LIMIT } from '../graph/shape';
import { covers } from '../paths';
import { goSolo, yamlText, type ExecutionMode, type WorkstreamNode } from './block';
import type { ListEditor } from './list-edits';

export const blockersOf = ({ blockers }: WorkstreamNode) => blockers.map(({ need }) => need);

/** Resolves `blocked_by` and `blocks`, and gives each workstream its blockers and its wave. */
export function arrangeWaves(streams: WorkstreamNode[], editor: ListEditor): Diagnostic[] {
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
