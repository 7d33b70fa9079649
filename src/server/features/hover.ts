import { MarkupKind, type Hover } from 'vscode-languageserver';
import { contains, slice, type Span } from '../../engine/api/basics';
import { resolveReference, schemaAt } from '../../engine/api/plans';
import { toRange } from '../convert';
import { describeSetting, describeTarget, describeWorkstream } from '../describe';
import { occurrencesAt } from '../occurrences';
import type { OpenFile, OpenPlan } from '../open-files';
import { yamlBlockAt, yamlCursor } from '../yaml-cursor';

type Found = { value: string; span: Span } | undefined;

export function hover(file: OpenFile, offset: number): Hover | null {
  const found =
    (file.kind === 'plan' ? describeNameAt(file, offset) : undefined) ??
    describeSettingAt(file, offset);
  if (!found?.value) return null;
  return {
    contents: { kind: MarkupKind.Markdown, value: found.value },
    range: toRange(file.document, found.span),
  };
}

function describeNameAt({ plan, graph }: OpenPlan, offset: number): Found {
  const { here } = occurrencesAt(plan, offset);
  if (!here) return undefined;
  if (here.kind === 'workstream') {
    const workstream = graph.workstreams.find(({ id }) => id === here.id);
    return workstream && { value: describeWorkstream(workstream), span: here.span };
  }
  const targets = resolveReference(plan, { id: here.id, name: undefined });
  const target = targets.find(({ heading }) => contains(heading, offset)) ?? targets[0];
  return target && { value: describeTarget(target, graph), span: here.span };
}

function describeSettingAt(file: OpenFile, offset: number): Found {
  const text = file.document.getText();
  const block = yamlBlockAt(file, offset);
  const cursor = block && yamlCursor(text, block.span, offset, block.schema);
  if (!cursor || cursor.word.start === cursor.word.end) return undefined;
  const { on, path, word } = cursor;
  const schema = schemaAt(block.schema, on === 'key' ? [...path, slice(text, word)] : path);
  return schema?.description ? { value: describeSetting(schema), span: word } : undefined;
}
