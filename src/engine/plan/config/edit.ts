import type { Node } from 'yaml';
import { isError } from '../../base/diagnostic';
import { problemsIn, Refusal } from '../../base/refusal';
import { applyEdits, lineEnding, positionsIn, type TextEdit } from '../../base/text';
import { parseYaml } from '../../base/yaml/evaluate';
import { yaml } from '../../base/yaml/libraries';
import { entryAt } from '../../base/yaml/source';
import { CONFIG_FILE } from './config';
import { parseConfig } from './parse-config';

// These add text in the file's own style and leave the rest alone, since other tools share it.

/** The config with `ids` marked to run one after another in the plan at `planPath`. */
export function withSequential(text: string, planPath: string, ids: string[]): string {
  const { sequential } = validConfig(text).planloom;
  const marked = sequential.some(
    ({ plan, tasks }) => plan === planPath && tasks.join('\n') === ids.join('\n'),
  );
  if (marked) return text;
  const tasks = ids.map((id) => (/^(0|[1-9]\d{0,8})$/.test(id) ? Number(id) : id));
  const entry = { plan: planPath, tasks };
  const list = entryAt(parseYaml(text), ['planloom', 'sequential']).value;
  return yaml().isSeq(list)
    ? applyEdits(text, [append(text, list, [entry])])
    : withKey(text, 'sequential', [...sequential, entry]);
}

export function withSetup(text: string, command: string): string {
  validConfig(text);
  return withKey(text, 'setup', command);
}

function validConfig(text: string) {
  const { config, diagnostics } = parseConfig(text);
  const errors = diagnostics.filter(isError);
  if (errors.length > 0) throw new Refusal(problemsIn(CONFIG_FILE, text, errors));
  return config;
}

function withKey(text: string, key: string, value: unknown): string {
  const { isAlias, isMap } = yaml();
  const document = parseYaml(text);
  const planloom = entryAt(document, ['planloom']).value;
  const old = entryAt(document, ['planloom', key]).value;
  const pair = { [key]: value };
  let edit: TextEdit;
  if (isMap(planloom)) edit = old ? replace(text, old, value) : append(text, planloom, pair);
  else if (planloom) {
    const inherited = isAlias(planloom) ? (planloom.toJS(document) as object) : {};
    edit = replace(text, planloom, { ...inherited, ...pair });
  } else if (isMap(document.contents)) edit = append(text, document.contents, { planloom: pair });
  else edit = linesAt(text, text.length, '', { configVersion: 1, planloom: pair });
  return applyEdits(text, [edit]);
}

function replace(text: string, node: Node, value: unknown): TextEdit {
  const [start = 0, end = 0] = node.range ?? [];
  const old = text.slice(start, end);
  const [before, after] = [text[start - 1] === ':' ? ' ' : '', text[end] === '#' ? ' ' : ''];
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
  // At the front of a flow collection, no trailing comma or comment can be in the way.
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
    Seq(_, list) {
      if (list.items.every(yaml().isScalar)) list.flow = true;
    },
    Scalar(_, scalar) {
      if (String(scalar.value).includes('\n')) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ ...options, ...(style === 'flow' && { collectionStyle: style }) })
    .trimEnd();
}
