import { SymbolKind, type DocumentSymbol } from 'vscode-languageserver';
import { count, titleOf, type Span } from '../../engine/api/basics';
import { targetsOf, tiersLeft } from '../../engine/api/plans';
import { toRange } from '../convert';
import { writtenWorkstreams } from '../occurrences';
import type { OpenPlan } from '../open-files';

interface Entry {
  name: string;
  detail: string;
  kind: SymbolKind;
  span: Span;
  selection: Span;
}

export function outline(open: OpenPlan): DocumentSymbol[] {
  const entries = [...taskEntries(open), ...modeEntries(open)];
  const top: DocumentSymbol[] = [];
  let parents: { end: number; children: DocumentSymbol[] }[] = [];
  for (const { span, selection, ...rest } of entries.sort((a, b) => a.span.start - b.span.start)) {
    const end = Math.max(span.end, selection.end);
    const children: DocumentSymbol[] = [];
    parents = parents.filter((parent) => end <= parent.end);
    (parents.at(-1)?.children ?? top).push({
      ...rest,
      range: toRange(open.document, { start: Math.min(span.start, selection.start), end }),
      selectionRange: toRange(open.document, selection),
      children,
    });
    parents.push({ end, children });
  }
  return top;
}

function taskEntries({ plan, graph }: OpenPlan): Entry[] {
  const tiers = new Map(
    tiersLeft(graph).flatMap((ids, index) => ids.map((id) => [id, `tier ${index + 1}`])),
  );
  return targetsOf(plan).map((target) => ({
    name: titleOf(target),
    span: target.body,
    selection: target.heading,
    ...('leaves' in target
      ? { kind: SymbolKind.Namespace, detail: count(target.leaves.length, 'task') }
      : { kind: SymbolKind.Function, detail: target.done ? 'done' : (tiers.get(target.id) ?? '') }),
  }));
}

function modeEntries({ plan, graph }: OpenPlan): Entry[] {
  if (!plan.executionModeSection) return [];
  const { span, heading } = plan.executionModeSection;
  const waves = new Map(graph.workstreams.map(({ id, wave }) => [id, `wave ${wave + 1}`]));
  return [
    {
      name: 'Execution Mode',
      detail: graph.mode,
      kind: SymbolKind.Object,
      span,
      selection: heading,
    },
    ...writtenWorkstreams(plan).map(({ id, span }) => ({
      name: id.value,
      detail: waves.get(id.value) ?? '',
      kind: SymbolKind.Module,
      span,
      selection: id.span,
    })),
  ];
}
