import type { Document, Node } from 'yaml';
import { slice, type Span } from '../text';
import { evaluateYaml } from './evaluate';
import { yaml } from './libraries';
import type { YamlPath } from './schema';

/** A parsed slice of a text. Spans are offsets into the whole text. */
export interface YamlSource {
  /** Undefined when there are `errors`; null when the slice is empty. */
  data: unknown;
  errors: { span: Span; message: string }[];
  /** Whether `path` was written, and is no default. */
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
  const { document, data, faults } = evaluateYaml(source);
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
