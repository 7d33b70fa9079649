import { configSchema, type Schema, type Span } from '../engine/api/basics';
import {
  MODE_SCHEMA,
  parseYaml,
  schemaAt,
  typesOf,
  yaml,
  type YamlPath,
} from '../engine/api/plans';
import type { OpenFile } from './open-files';

export interface YamlCursor {
  /** The path of the enclosing map if the cursor is on a key, and otherwise that of the value. */
  path: YamlPath;
  on: 'key' | 'value';
  /** The word under the cursor, which may be empty. */
  word: Span;
  /** The other keys of the block, or the other items of the list. */
  siblings: string[];
}

const MARK = 'planloomCursor';
const isWordCharacter = (character: string) => /[^\s,:#'"[\]{}]/.test(character);

/**
 * Locates the cursor in YAML that may be half typed. The word under it is replaced by a marker, so
 * that the real parser interprets the indentation and brackets.
 */
export function yamlCursor(
  text: string,
  block: Span,
  offset: number,
  schema: Schema,
): YamlCursor | undefined {
  const word = { start: offset, end: offset };
  while (word.start > block.start && isWordCharacter(text.charAt(word.start - 1))) word.start--;
  while (word.end < block.end && isWordCharacter(text.charAt(word.end))) word.end++;
  const [before, after] = [text.slice(block.start, word.start), text.slice(word.end, block.end)];
  const aloneOnLine =
    /^\s*(-\s+)?$/.test(before.slice(before.lastIndexOf('\n') + 1)) &&
    /^[^\S\n]*(\n|#|$)/.test(after);

  if (aloneOnLine) {
    const asKey = findMark(`${before}${MARK}: ${after}`);
    if (asKey && typesOf(schemaAt(schema, asKey.path)).includes('object'))
      return { ...asKey, word };
  }
  const found = findMark(before + MARK + after);
  return found && { ...found, word };
}

function findMark(source: string): Omit<YamlCursor, 'word'> | undefined {
  const { isMap, isScalar, isSeq } = yaml();
  const textOf = (node: unknown) => (isScalar(node) ? (node.source ?? '') : '');
  const search = (
    node: unknown,
    path: YamlPath,
    siblings: string[],
  ): ReturnType<typeof findMark> => {
    if (textOf(node) === MARK) return { path, on: 'value', siblings };
    if (isSeq(node)) {
      const items = node.items.map(textOf);
      return node.items.flatMap((item, index) => search(item, [...path, index], items) ?? [])[0];
    }
    if (!isMap(node)) return undefined;
    const keys = node.items.map(({ key }) => textOf(key));
    if (keys.includes(MARK)) return { path, on: 'key', siblings: keys };
    return node.items.flatMap(
      ({ key, value }) => search(value, [...path, textOf(key)], []) ?? [],
    )[0];
  };
  return search(parseYaml(source).contents, [], []);
}

/** The YAML that the cursor is in: a whole config, or a plan's Execution Mode block. */
export function yamlBlockAt(
  file: OpenFile,
  offset: number,
): { span: Span; schema: Schema } | undefined {
  const text = file.document.getText();
  if (file.kind === 'config') return { span: { start: 0, end: text.length }, schema: configSchema };
  const section = file.plan.executionModeSection;
  if (!section || offset < section.yaml.start) return undefined;
  const { start, end } = section.yaml;
  if (section.span.end > end) {
    return offset < end ? { span: section.yaml, schema: MODE_SCHEMA } : undefined;
  }
  // With no closing fence, the key being typed on the next line is not yet part of the block.
  if (offset > end && !/^[^\S\n]*\n?[^\S\n]*\w*$/.test(text.slice(end, offset))) return undefined;
  return { span: { start, end: Math.max(end, offset) }, schema: MODE_SCHEMA };
}
