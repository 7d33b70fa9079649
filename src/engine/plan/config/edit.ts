import type { Node } from 'yaml';
import { isError } from '../../base/diagnostic';
import { valueAt } from '../../base/json';
import { problemsIn, Refusal } from '../../base/refusal';
import { applyEdits, lineEnding, positionsIn, type TextEdit } from '../../base/text';
import { entryAt, parseYaml, yaml } from '../../base/yaml/source';
import { CONFIG_FILE } from './config';
import { parseConfig } from './parse-config';

// Edits to the config keep the file's style and leave the rest untouched, since other tools share
// it.

/**
 * Returns the config's text with `value` at `path`, such as `['planloom', 'worktrees', 'root']`. A
 * list that only grows keeps its items and their comments. Throws a `Refusal` if the config has
 * errors before or after the edit.
 */
export function withSetting(text: string, path: readonly string[], value: unknown): string {
  validConfig(text);
  const edited = applyEdits(text, [setting(text, path, value)]);
  validConfig(edited);
  return edited;
}

/** The config with `ids` marked to run one after another in the plan at `planPath`. */
export function withSequential(text: string, planPath: string, ids: string[]): string {
  const { sequential } = validConfig(text).planloom;
  const marked = sequential.some(
    ({ plan, tasks }) => plan === planPath && tasks.join('\n') === ids.join('\n'),
  );
  if (marked) return text;
  const tasks = ids.map((id) => (/^(0|[1-9]\d{0,8})$/.test(id) ? Number(id) : id));
  return withSetting(text, ['planloom', 'sequential'], [...sequential, { plan: planPath, tasks }]);
}

export const withSetup = (text: string, command: string) =>
  withSetting(text, ['planloom', 'setup'], command);

function validConfig(text: string) {
  const { config, diagnostics } = parseConfig(text);
  const errors = diagnostics.filter(isError);
  if (errors.length > 0) throw new Refusal(problemsIn(CONFIG_FILE, text, errors));
  return config;
}

type Block = Record<string, unknown> | null | undefined;

const withValue = (data: unknown, [key, ...rest]: readonly string[], value: unknown): unknown =>
  key === undefined
    ? value
    : { ...(data as Block), [key]: withValue((data as Block)?.[key], rest, value) };

function setting(text: string, path: readonly string[], value: unknown): TextEdit {
  const { isMap, isSeq } = yaml();
  const document = parseYaml(text);
  /**
   * The new value at the first `depth` keys, including whatever an alias or a merge key
   * contributed.
   */
  const wanted = (depth: number) =>
    withValue(valueAt(document.toJS(), path.slice(0, depth)), path.slice(depth), value);

  let node: Node | null = document.contents;
  if (!isMap(node))
    return linesAt(text, text.length, '', { configVersion: 1, ...(wanted(0) as Block) });
  for (const [depth, key] of path.entries()) {
    if (!isMap(node)) return replace(text, node, wanted(depth));
    const inner = entryAt(document, path.slice(0, depth + 1)).value;
    if (!inner) return append(text, node, { [key]: wanted(depth + 1) });
    node = inner;
  }
  const old = valueAt(validConfig(text), path);
  if (isSeq(node) && Array.isArray(old) && Array.isArray(value) && value.length > old.length) {
    const grows = JSON.stringify(value.slice(0, old.length)) === JSON.stringify(old);
    if (grows) return append(text, node, value.slice(old.length));
  }
  return replace(text, node, value);
}

function replace(text: string, node: Node, value: unknown): TextEdit {
  const [start = 0, end = 0] = node.range ?? [];
  const old = text.slice(start, end);
  // A block list may start in its key's column, but the value that replaces it must be indented.
  const before = text[start - 1] === ':' || old.startsWith('- ') ? ' ' : '';
  const after = text[end] === '#' ? ' ' : '';
  const span = { start, end: start + old.trimEnd().length };
  return { span, text: before + inline(value) + after };
}

/** Adds the keys or items of `more` to a collection. */
function append(text: string, collection: Node & { flow?: boolean }, more: object): TextEdit {
  const [start = 0, end = 0] = collection.range ?? [];
  if (!collection.flow) {
    const { column } = positionsIn(text)(start);
    return linesAt(text, end, ' '.repeat(column - 1), more);
  }
  // Insert at the front of a flow collection, where no trailing comma or comment can interfere.
  const isEmpty = text.slice(start + 1, end - 1).trim() === '';
  const added = inline(more).slice(1, -1).trim();
  return { span: { start: start + 1, end: start + 1 }, text: isEmpty ? added : ` ${added},` };
}

function linesAt(text: string, offset: number, indent: string, value: object): TextEdit {
  const lines = render(value, 'block').split('\n');
  const eol = lineEnding(text);
  const lineEnd = text.indexOf('\n', Math.max(0, offset - 1));
  const at = lineEnd < 0 ? text.length : lineEnd + 1;
  const opening = lineEnd < 0 && text.trim() !== '' ? eol : '';
  return {
    span: { start: at, end: at },
    text: opening + lines.map((line) => indent + line + eol).join(''),
  };
}

const inline = (value: unknown) => render([value], 'flow').slice(1, -1).trim();

function render(value: unknown, style: 'block' | 'flow'): string {
  const options = { lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false };
  const document = new (yaml().Document)(value);
  yaml().visit(document, {
    Seq(key, list) {
      // Nested lists of scalars are written inline. A top-level list stays in block style, to
      // extend an existing one.
      if (key !== null && list.items.every(yaml().isScalar)) list.flow = true;
    },
    Scalar(_, scalar) {
      if (String(scalar.value).includes('\n')) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ ...options, ...(style === 'flow' && { collectionStyle: style }) })
    .trimEnd();
}
