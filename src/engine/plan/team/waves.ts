import { entryOf, groupBy, unique } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { byLikeness, listOf } from '../../base/words';
import { WAVE_LIMIT } from '../graph/concurrency';
import { breakCycles } from '../graph/cycles';
import type { Link } from '../graph/node';
import { levelsOf, needsFirst } from '../graph/order';
import { yamlText } from './block';
import type { ListEditor } from './list-edits';
import type { Lane } from './workstream-node';

export const blockersOf = ({ blockers }: Lane) => blockers.map(({ need }) => need);

/** Resolves `blocked_by` and `blocks`, and gives each lane its blockers and its wave. */
export function arrangeWaves(lanes: Lane[], editor: ListEditor): Diagnostic[] {
  const { links, unknown } = resolveBlocks(lanes, editor);
  const acyclic = breakCycles(lanes, links);
  for (const link of acyclic.links) link.from.blockers.push(link);
  for (const [lane, wave] of levelsOf(lanes, blockersOf)) {
    const blockedBy = unique(blockersOf(lane).map(({ workstream }) => workstream.id));
    Object.assign(lane.workstream, { wave, blockedBy });
  }
  const faults = [...unknown, ...acyclic.diagnostics];
  // Until those are mended, the waves are not the ones that were meant.
  return faults.length > 0 ? faults : largeWaves(lanes, editor);
}

function resolveBlocks(lanes: Lane[], editor: ListEditor) {
  const byId = new Map(lanes.map((lane) => [lane.workstream.id, lane]));
  const [links, unknown] = [new Map<string, Link<Lane>>(), [] as Diagnostic[]];
  for (const lane of lanes) {
    for (const key of ['blocked_by', 'blocks'] as const) {
      for (const item of lane.written[key]) {
        const { value, span } = item;
        const other = byId.get(value);
        const removeItem = () => editor.remove(lane.written, key, item);
        if (other) {
          const [from, need] = key === 'blocks' ? [other, lane] : [lane, other];
          const why = `workstream ${from.label} is blocked by ${need.label}`;
          // An edge may be written at both of its ends, and removing it takes both.
          const pair = JSON.stringify([from.label, need.label]);
          const twin = links.get(pair);
          const remove = () => [...(twin?.remove?.() ?? []), ...removeItem()];
          links.set(pair, { from, need, reason: 'declared', why, span, ...twin, remove });
        } else if (!/^none$/i.test(value)) {
          const others = () => [...byId.keys()].filter((id) => id !== lane.label);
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

function largeWaves(lanes: Lane[], editor: ListEditor): Diagnostic[] {
  const waves = groupBy(lanes, ({ workstream }) => workstream.wave);
  return [...waves].flatMap(([wave, members]) => {
    const extra = members[WAVE_LIMIT];
    if (!extra) return [];
    const names = listOf(members.map(({ label }) => label));
    const message = `Wave ${wave + 1} has ${members.length} workstreams (${names}), and at most ${WAVE_LIMIT} can share a wave. Put the rest after one of them with blocked_by.`;
    return diagnostic('wave-too-large', extra.written.id.span, message, {
      related: members
        .slice(0, WAVE_LIMIT)
        .map(({ label, written }) => ({ span: written.id.span, message: `${label} is in it too` })),
      fixes: () => [{ title: 'Sequence the rest', edits: sequenceExtras(lanes, editor) }],
    });
  });
}

/** Moves each workstream that does not fit to the first wave with room, however far that ripples. */
function sequenceExtras(lanes: Lane[], editor: ListEditor) {
  const [waves, waveOf] = [new Map<number, Lane[]>(), new Map<Lane, number>()];
  const at = (wave: number) => entryOf(waves, wave, (): Lane[] => []);
  return needsFirst(lanes, blockersOf).flatMap((lane) => {
    const earliest = Math.max(-1, ...blockersOf(lane).map((need) => waveOf.get(need) ?? 0)) + 1;
    let wave = earliest;
    while (at(wave).length === WAVE_LIMIT) wave++;
    const blocker = wave > earliest ? at(wave - 1)[at(wave).length] : undefined;
    at(wave).push(lane);
    waveOf.set(lane, wave);
    return blocker ? editor.add(lane.written, 'blocked_by', [blocker.label]) : [];
  });
}
