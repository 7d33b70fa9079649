import { CompletionItemKind, InsertTextMode } from 'vscode-languageserver';
import { contains, lineEnding, unique, type Schema, type Span } from '../../../engine/api/basics';
import {
  BUILT_IN_AGENT_NAMES,
  lineStart,
  readYaml,
  schemaAt,
  targetsOf,
  typesOf,
} from '../../../engine/api/plans';
import { writtenWorkstreams } from '../../occurrences';
import type { OpenFile, OpenPlan } from '../../open-files';
import { yamlCursor, type YamlCursor } from '../../yaml-cursor';
import { describeSetting } from '../hover';
import { paths } from './paths';
import type { Suggestion } from './suggestion';

/** The values that no schema can list: agents, paths, tasks and workstreams. */
function namesInYaml(file: OpenFile, { path, word }: YamlCursor, offset: number): Suggestion[] {
  const key = path.findLast((step) => typeof step === 'string');
  const inList = typeof path.at(-1) === 'number';
  const name = (label: string, detail?: string) => ({
    label,
    detail,
    kind: CompletionItemKind.Reference,
    span: word,
  });
  if (file.kind === 'config') {
    return key === 'agent' ? agentsIn(file.document.getText()).map((agent) => name(agent)) : [];
  }
  switch (key) {
    case 'scope':
      return paths(file, word, offset);
    case 'subagent_type':
      return [...Object.keys(file.context.config.planloom.agents), ...BUILT_IN_AGENT_NAMES].map(
        (agent) => name(agent, 'agent'),
      );
    case 'tasks':
      return inList ? targetsOf(file.plan).map((task) => name(task.id, task.name)) : [];
    case 'blocked_by':
    case 'blocks':
      return inList
        ? freeWorkstreams(file, offset, key === 'blocks').map((id) => name(id, 'workstream'))
        : [];
    default:
      return [];
  }
}

/** Reads the agents' names from the raw YAML, since a config is invalid while `agent:` is empty. */
function agentsIn(text: string): string[] {
  const { data } = readYaml(text, { start: 0, end: text.length });
  return Object.keys(
    (data as { planloom?: { agents?: object } } | undefined)?.planloom?.agents ?? {},
  );
}

/**
 * Returns the workstreams that the one at the cursor can list in `blocked_by`, or in `blocks` if
 * `goesFirst` is set, without creating a cycle.
 */
function freeWorkstreams({ plan }: OpenPlan, offset: number, goesFirst: boolean): string[] {
  const all = writtenWorkstreams(plan);
  const own = all.findLast(({ span }) => span.start <= offset);
  const pairs = all
    .flatMap(({ id, blocked_by, blocks }) => [
      ...blocked_by
        .filter(({ span }) => !contains(span, offset))
        .map(({ value }) => [value, id.value]),
      ...blocks.filter(({ span }) => !contains(span, offset)).map(({ value }) => [id.value, value]),
    ])
    .map((pair) => (goesFirst ? pair.reverse() : pair));
  const barred = new Set([own?.id.value]);
  for (const id of barred) for (const [from, to] of pairs) if (from === id) barred.add(to);
  return all.map(({ id }) => id.value).filter((id) => !barred.has(id));
}

/** Keys and values in a config or an Execution Mode block, from its schema. */
export function settings(
  file: OpenFile,
  block: { span: Span; schema: Schema },
  offset: number,
): Suggestion[] {
  const text = file.document.getText();
  const cursor = yamlCursor(text, block.span, offset, block.schema);
  if (!cursor) return [];
  const schema = schemaAt(block.schema, cursor.path) ?? {};
  const all =
    cursor.on === 'key'
      ? keys(block.schema, cursor, text)
      : [...namesInYaml(file, cursor, offset), ...values(schema, cursor.word)];
  const offered = new Set(cursor.siblings);
  return all.filter(({ label }) => offered.size < offered.add(label).size);
}

function keys(root: Schema, { path, word }: YamlCursor, text: string): Suggestion[] {
  const hasColon = text[word.end] === ':';
  const lead = text.slice(lineStart(text, word.start), word.start).replace('\uFEFF', '');
  // Inside braces, a map stays on its line.
  const intoMap = /^[ -]*$/.test(lead) ? lineEnding(text) + ' '.repeat(lead.length + 2) : ' ';
  const { properties = {}, propertyNames } = schemaAt(root, path) ?? {};
  return [...Object.keys(properties), ...(propertyNames?.examples?.map(String) ?? [])].map(
    (key) => {
      const schema = schemaAt(root, [...path, key]) ?? {};
      const isMap = typesOf(schema).includes('object');
      return {
        label: key,
        kind: CompletionItemKind.Property,
        markdown: describeSetting(schema),
        text: hasColon ? key : `${key}:${isMap ? intoMap : ' '}`,
        span: word,
        continues: !hasColon && (isMap ? intoMap !== ' ' : values(schema, word).length > 0),
        insertTextMode: InsertTextMode.asIs,
      };
    },
  );
}

function values(schema: Schema, span: Span): Suggestion[] {
  const types = typesOf(schema);
  const known = [
    ...(schema.enum ?? []),
    ...(types.includes('boolean') ? [true, false] : []),
    ...(schema.examples ?? []),
    schema.default,
  ].filter((value) => value !== undefined && typeof value !== 'object');
  return unique(known.map(String)).map((label) => ({
    label,
    kind: CompletionItemKind.EnumMember,
    detail: label === String(schema.default) ? 'default' : undefined,
    span,
  }));
}
