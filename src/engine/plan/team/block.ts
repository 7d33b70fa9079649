import schema from '../../../../schemas/execution-mode.schema.json';
import { entryOf, groupBy, uniqueBy } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { fieldsOf, valueAt, type Fields } from '../../base/json';
import { lineEnding, slice, type Span, type Spanned, type TextEdit } from '../../base/text';
import type { Schema, YamlPath } from '../../base/yaml/schema';
import { validateYaml, type Validated } from '../../base/yaml/validate';
import { insertAt, lineEnd } from '../graph/edits';
import type { Isolation, Link, PrStrategy, TaskNode, Vertex, Workstream } from '../graph/graph';
import type { Plan } from '../plan';
import { lineStart } from '../read/markdown/lines';
import type { RawBlock, RawWorkstream } from './block.generated';

export const MODE_SCHEMA: Schema = schema;

export type ListKey = 'scope' | 'blocked_by' | 'blocks' | 'tasks';

/** A workstream as it is written. A single string in place of a list is read as a list of one. */
export interface WrittenWorkstream extends Record<ListKey, Spanned<string>[]> {
  id: Spanned<string>;
  title: string;
  subagentType: string | null;
  isolation: Isolation;
  /** Its whole entry. */
  span: Span;
  path: YamlPath;
}

export interface ExecutionMode {
  mode: 'solo' | 'team';
  modeSpan: Span;
  prStrategy: PrStrategy | null;
  workstreams: WrittenWorkstream[];
  source: Validated<unknown>;
}

interface Reading {
  /** Undefined when the plan has no Execution Mode block, or when the block has diagnostics. */
  block?: ExecutionMode;
  /** What could be read of a block with errors. `isWhole` means that no workstream or list was left out. */
  partial?: ExecutionMode & { isWhole: boolean };
  diagnostics: Diagnostic[];
}

const readings = new WeakMap<Plan, Reading>();

export const readExecutionMode = (plan: Plan): Reading => entryOf(readings, plan, () => read(plan));

function read({ text, executionModeSection: section }: Plan): Reading {
  if (!section) return { diagnostics: [] };
  const codes = { syntax: 'mode-syntax', schema: 'mode-schema' } as const;
  const source = validateYaml<RawBlock>(text, section.yaml, MODE_SCHEMA, codes);
  // An empty block has no token to underline, so its diagnostics go on the heading.
  const visible = (found: Diagnostic) =>
    found.span.end > found.span.start ? found : { ...found, span: section.heading };
  if (typeof source.data !== 'object' || source.data === null)
    return { diagnostics: source.diagnostics.map(visible) };
  // The data may have failed the schema. Whatever is well formed is still read, so that one error
  // does not hide the others.
  const { mode: written, team, pr_strategy } = source.data as Partial<RawBlock>;
  const mode = written === 'solo' ? 'solo' : 'team';
  const entries = [['workstreams'], ['team'], ['team', 'workstreams']].flatMap((path) => {
    const list = valueAt(source.data, path);
    return Array.isArray(list)
      ? list.map((raw, index) => ({ raw: fieldsOf(raw), path: [...path, index] }))
      : [];
  });
  const workstreams = entries.flatMap(({ raw, path }) =>
    typeof (raw.id ?? raw.name) === 'string' ? workstreamOf(raw, path, source) : [],
  );
  const modeSpan = source.spanOf(['mode']);
  const diagnostics = [...source.diagnostics.map(visible), ...repeatedIds(workstreams)];
  if (source.value && mode === 'team' && workstreams.length === 0) {
    const message =
      'A team needs workstreams, each with an id and a scope. Add them, or set the mode to solo.';
    const fixes = () => [goSolo({ modeSpan })];
    diagnostics.push(diagnostic('mode-schema', modeSpan, message, { fixes }));
  }
  const prStrategy = pr_strategy ?? (Array.isArray(team) ? undefined : team?.pr_strategy) ?? null;
  const block: ExecutionMode = { mode, modeSpan, prStrategy, workstreams, source };
  if (diagnostics.length === 0) return { block, diagnostics };
  const distinct = uniqueBy(workstreams, ({ id }) => id.value);
  const isWhole =
    distinct.length === entries.length && entries.every(({ raw }) => isWellFormed(raw));
  return {
    diagnostics,
    ...(distinct.length > 0 && { partial: { ...block, workstreams: distinct, isWhole } }),
  };
}

const KEYS = Object.keys(schema.definitions.workstream.properties);

const isWellFormed = (raw: Fields) =>
  'scope' in raw &&
  Object.entries(raw).every(
    ([key, value]) =>
      KEYS.includes(key) && [value].flat().every((item) => typeof item === 'string'),
  );

function workstreamOf(
  fields: Fields,
  path: YamlPath,
  { spanOf }: Validated<unknown>,
): WrittenWorkstream {
  const raw = fields as Partial<RawWorkstream>;
  const list = (key: ListKey): Spanned<string>[] =>
    [fields[key]].flat().flatMap((value, index) => {
      const at = Array.isArray(fields[key]) ? [...path, key, index] : [...path, key];
      return typeof value === 'string' ? { value, span: spanOf(at) } : [];
    });
  const value = raw.id ?? raw.name ?? '';
  return {
    id: { value, span: spanOf([...path, raw.id === undefined ? 'name' : 'id']) },
    title: typeof raw.name === 'string' ? raw.name : value,
    subagentType: typeof raw.subagent_type === 'string' ? raw.subagent_type : null,
    isolation: raw.isolation ?? 'in-process',
    scope: list('scope'),
    blocked_by: list('blocked_by'),
    blocks: list('blocks'),
    tasks: list('tasks'),
    span: spanOf(path),
    path,
  };
}

function repeatedIds(workstreams: WrittenWorkstream[]): Diagnostic[] {
  const byId = groupBy(workstreams, ({ id }) => id.value);
  return [...byId].flatMap(([value, [first, ...repeats]]) =>
    repeats.map(({ id }) => {
      const free = freeName(value, new Set(byId.keys()));
      const edit = { span: id.span, text: yamlText(free) };
      const message = `There is already a workstream ${value}. Give this one an id of its own.`;
      return diagnostic('mode-schema', id.span, message, {
        related: first ? [{ span: first.id.span, message: `The first ${value}` }] : [],
        fixes: () => [{ title: `Rename to ${free}`, edits: [edit] }],
      });
    }),
  );
}

/** Makes a workstream's name unique by appending a number, and adds the result to `taken`. */
export function freeName(name: string, taken: Set<string>): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  taken.add(free);
  return free;
}

/** A string as a YAML scalar that is safe inside `[…]` too. */
export const yamlText = (value: string) =>
  /^[\p{L}\p{N}_.][\p{L}\p{N}_./-]*$/u.test(value) && !/^(true|false|null)$/i.test(value)
    ? value
    : JSON.stringify(value);

/**
 * Switches the mode to solo. The workstreams stay in the block, so switching back loses nothing.
 */
export const goSolo = ({ modeSpan }: Pick<ExecutionMode, 'modeSpan'>): Fix => ({
  title: 'Go solo',
  edits: [{ span: modeSpan, text: 'solo' }],
});

/** A workstream while its graph is being built. */
export interface WorkstreamNode extends Vertex {
  label: string;
  written: WrittenWorkstream;
  /** The normalized paths of its scope. */
  paths: Spanned<string>[];
  /** In written order. */
  members: TaskNode[];
  /** The workstreams that it waits for, with any cycle already broken. */
  blockers: Link<WorkstreamNode>[];
  workstream: Workstream;
}

/** Edits a workstream's lists in the style they are written in, keeping comments. */
export function listEditor(text: string, { source }: ExecutionMode) {
  const eol = lineEnding(text);
  const leadOf = (offset: number) => text.slice(lineStart(text, offset), offset);

  function add(workstream: WrittenWorkstream, key: ListKey, values: string[]): TextEdit[] {
    const items = values.map(yamlText);
    const path = [...workstream.path, key];
    const [span, last] = [source.spanOf(path), workstream[key].at(-1)];
    const written = slice(text, span);
    if (!source.has(path)) return [newKey(workstream, `${key}: [${items.join(', ')}]`)];
    if (!last) {
      const isBare = span.start === source.keySpanOf(path).start;
      const list = `[${items.join(', ')}]`;
      return [
        isBare ? insertAt(text.indexOf(':', span.end) + 1, ` ${list}`) : { span, text: list },
      ];
    }
    if (written.startsWith('[')) return [insertAt(last.span.end, `, ${items.join(', ')}`)];
    if (span.start === last.span.start) {
      return [{ span, text: `[${[yamlText(last.value), ...items].join(', ')}]` }];
    }
    const lines = items.map((item) => eol + leadOf(last.span.start) + item);
    return [insertAt(lineEnd(text, last.span.end), lines.join(''))];
  }

  function newKey({ span, id }: WrittenWorkstream, entry: string): TextEdit {
    if (text[span.start] === '{') return insertAt(id.span.end, `, ${entry}`);
    const indent = ' '.repeat(leadOf(span.start).length);
    return insertAt(lineEnd(text, id.span.end), eol + indent + entry);
  }

  function remove(workstream: WrittenWorkstream, key: ListKey, item: Spanned<string>): TextEdit[] {
    const span = source.spanOf([...workstream.path, key]);
    const index = workstream[key].indexOf(item);
    const [before, after] = [workstream[key][index - 1], workstream[key][index + 1]];
    const cut = (start: number, end: number) => [{ span: { start, end }, text: '' }];
    if (text[span.start] === '-') {
      return cut(lineStart(text, item.span.start) - eol.length, lineEnd(text, item.span.end));
    }
    if (after) return cut(item.span.start, after.span.start);
    return before ? cut(before.span.end, item.span.end) : [{ span, text: '[]' }];
  }

  return { add, remove };
}

export type ListEditor = ReturnType<typeof listEditor>;
