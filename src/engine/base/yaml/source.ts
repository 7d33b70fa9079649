import type * as Yaml from 'yaml';
import type { Alias, Document, YAMLError, ErrorCode, Node } from 'yaml';
import { messageOf } from '../refusal';
import { slice, type Span } from '../text';
import type { YamlPath } from './schema';

/** The library is loaded on first use, since most commands read no YAML and should start fast. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
export const yaml = () => require('yaml') as typeof Yaml;

const MAX_LENGTH = 100_000;
const MAX_ALIASES = 200;

const QUOTE_IT =
  'this value starts with a character that has a meaning in YAML. Put the value in quotes';
const MISPLACED =
  'this text does not belong here. Check its indentation, and the brackets and quotes before it';
const NOT_A_KEY =
  'this line is not a "key: value" pair. Add the colon and a space, or fix the indentation';

const PLAIN_MESSAGES: Record<ErrorCode, string> = {
  ALIAS_PROPS: QUOTE_IT,
  BAD_ALIAS: QUOTE_IT,
  BAD_COLLECTION_TYPE: QUOTE_IT,
  BAD_DIRECTIVE: QUOTE_IT,
  BAD_DQ_ESCAPE:
    'a backslash in double quotes starts an escape. Use single quotes, or write two backslashes',
  BAD_INDENT: 'this line is not indented like the others in its block',
  BAD_PROP_ORDER: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY:
    'a second key starts inside this value. If the value contains ": ", put it in quotes. Otherwise check the indentation of the next line',
  BLOCK_IN_FLOW: 'inside brackets, separate the items with commas, and quote any that contain ": "',
  DUPLICATE_KEY: 'this key appears twice in its block',
  IMPOSSIBLE: MISPLACED,
  KEY_OVER_1024_CHARS: NOT_A_KEY,
  MISSING_CHAR: NOT_A_KEY,
  MULTILINE_IMPLICIT_KEY: NOT_A_KEY,
  MULTIPLE_ANCHORS: QUOTE_IT,
  MULTIPLE_DOCS: 'a second document starts here',
  MULTIPLE_TAGS: QUOTE_IT,
  NON_STRING_KEY: 'a key must be plain text',
  RESOURCE_EXHAUSTION: 'it is nested too deeply',
  TAB_AS_INDENT: 'indent with spaces, not tabs',
  TAG_RESOLVE_FAILED: QUOTE_IT,
  UNEXPECTED_TOKEN: MISPLACED,
};

/** The parser gives several mistakes one code, and only its message tells them apart. */
function inPlainWords({ code, message }: YAMLError): string {
  const bracket = /end with a ([\]}])/.exec(message)?.[1];
  if (bracket) return `a closing ${bracket} is missing before here`;
  if (/closing .quote/.test(message)) return 'a closing quote is missing before here';
  if (/^Missing , /.test(message)) return 'a comma is missing here';
  if (/^Comments must/.test(message)) return 'a comment needs a space before its #';
  return /without - indicator/.test(message)
    ? 'each item of a list must start with "- "'
    : PLAIN_MESSAGES[code];
}

/** Pasted non-breaking spaces are read as spaces, and a lone CR ends a line. Offsets stay the same. */
export const parseYaml = (source: string): Document.Parsed =>
  yaml().parseDocument(source.replace(/[\u00A0\u2007\u202F]/g, ' ').replace(/\r(?!\n)/g, '\n'), {
    merge: true,
    prettyErrors: false,
    stringKeys: true,
    logLevel: 'error',
  });

type Fault = Span & { message: string };

function precheck(source: string): Fault | undefined {
  const at = (message: string) => ({ start: 0, end: 0, message });
  if (source.length > MAX_LENGTH) {
    return at(`This YAML is too large: the limit is ${MAX_LENGTH / 1000} KB.`);
  }
  if (/^\s*(```|~~~)/.test(source))
    return at('This is a Markdown fence. Keep only the YAML inside it.');
  return source.includes('\0') ? at('This is not UTF-8 text. Save the file as UTF-8.') : undefined;
}

function evaluate(document: Document.Parsed): { data?: unknown; faults: Fault[] } {
  // Only the first error is reported, since later ones are mostly caused by it.
  const [error] = document.errors;
  if (error) {
    const message = inPlainWords(error);
    return { faults: [{ start: error.pos[0], end: error.pos[1], message: invalid(message) }] };
  }
  const aliases: Alias[] = [];
  yaml().visit(document, { Alias: (_, alias) => void aliases.push(alias) });
  const fault = (alias: Alias | undefined, message: string) => ({
    faults: [{ start: alias?.range?.[0] ?? 0, end: alias?.range?.[1] ?? 0, message }],
  });
  const tooMany = 'The aliases here expand to too much data. Write the values out instead.';
  if (aliases.length > MAX_ALIASES) return fault(aliases[0], tooMany);
  for (const alias of aliases) {
    const anchorEnd = alias.resolve(document)?.range?.[1];
    if (anchorEnd === undefined) {
      return fault(alias, invalid('a value that starts with * is an alias. Put it in quotes'));
    }
    if (anchorEnd > (alias.range?.[0] ?? 0))
      return fault(alias, invalid('this alias holds itself'));
  }
  try {
    return { data: document.toJS() as unknown, faults: [] };
  } catch (thrown) {
    return fault(
      aliases[0],
      thrown instanceof ReferenceError ? tooMany : invalid(messageOf(thrown)),
    );
  }
}

const invalid = (cause: string) => `This is not valid YAML: ${cause}.`;

/** A parsed slice of a text. Spans are offsets into the whole text. */
export interface YamlSource {
  /** Undefined when there are `errors`; null when the slice is empty. */
  data: unknown;
  errors: { span: Span; message: string }[];
  /** Whether `path` is written in the text, as opposed to filled in by a default. */
  has: (path: YamlPath) => boolean;
  /** The path of each item of the list at `path`. */
  itemsAt: (path: YamlPath) => YamlPath[];
  /** The value at `path`. Where that is absent or empty, the nearest key above it. */
  spanOf: (path: YamlPath) => Span;
  /** The key that ends `path`. For a list item, its first line. */
  keySpanOf: (path: YamlPath) => Span;
  /** The scalar at `path` as it was typed, so that `1.10` is not taken for `1.1`. */
  writtenAt: (path: YamlPath) => string | undefined;
}

export function readYaml(text: string, within: Span): YamlSource {
  const source = slice(text, within);
  const span = (start: number, end: number): Span => ({
    start: within.start + Math.min(start, source.length),
    end: within.start + Math.min(start + source.slice(start, end).trimEnd().length, source.length),
  });
  const restOfLine = (start: number) => span(start, start + source.slice(start).search(/\r|\n|$/));
  const tokenAt = (start: number) => {
    const length = /^[^\S\n]*[^\s:]*/.exec(source.slice(start))?.[0].length ?? 0;
    return span(start, start + Math.max(1, length));
  };
  const refusal = precheck(source);
  const document = parseYaml(refusal ? '' : source);
  const { data, faults } = refusal ? { data: undefined, faults: [refusal] } : evaluate(document);
  const top = restOfLine(document.contents?.range[0] ?? Math.max(0, source.search(/\S/)));

  const keySpanOf = (path: YamlPath): Span => {
    if (path.length === 0) return top;
    const { key, value } = entryAt(document, path);
    if (key?.range) return span(key.range[0], key.range[1]);
    if (!value?.range) return keySpanOf(path.slice(0, -1));
    const [line, whole] = [restOfLine(value.range[0]), span(value.range[0], value.range[1])];
    return line.end < whole.end ? line : whole;
  };
  return {
    data,
    errors: faults.map(({ start, end, message }) => ({
      span: end > start + 1 ? span(start, end) : tokenAt(start),
      message,
    })),
    has: (path) => entryAt(document, path).value !== undefined,
    itemsAt(path) {
      const { value } = entryAt(document, path);
      return yaml().isSeq(value) ? value.items.map((_, index) => [...path, index]) : [];
    },
    keySpanOf,
    spanOf(path) {
      const [start = 0, end = 0] = entryAt(document, path).value?.range ?? [];
      return end > start ? span(start, end) : keySpanOf(path);
    },
    writtenAt(path) {
      const { value } = entryAt(document, path);
      return yaml().isScalar(value) ? value.source : undefined;
    },
  };
}

export function entryAt(document: Document, path: YamlPath): { key?: Node; value?: Node } {
  const { isAlias, isMap, isNode, isScalar, isSeq } = yaml();
  const node = (item: unknown) => (isNode(item) ? item : undefined);
  return path.reduce(
    ({ value }: { key?: Node; value?: Node }, step) => {
      const parent = isAlias(value) ? value.resolve(document) : value;
      if (isSeq(parent)) return { value: node(typeof step === 'number' && parent.items[step]) };
      const pair = isMap(parent)
        ? parent.items.find(({ key }) => isScalar(key) && key.value === String(step))
        : undefined;
      return { key: node(pair?.key), value: node(pair?.value) };
    },
    { value: node(document.contents) },
  );
}
