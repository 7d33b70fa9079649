import { CompletionItemKind } from 'vscode-languageserver';
import { unique } from '../../../engine/base/collections';
import type { Span } from '../../../engine/base/text';
import { schemaAt, typesOf, type Schema } from '../../../engine/base/yaml/schema';
import { describeSetting } from '../../describe';
import type { OpenFile } from '../../open-files';
import { yamlCursor, type YamlCursor } from '../../yaml-cursor';
import { namesInYaml } from './names';
import type { Suggestion } from './suggestion';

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
      ? keys(block.schema, cursor, text[cursor.word.end] === ':')
      : [...namesInYaml(file, cursor, offset), ...values(schema, cursor.word)];
  const offered = new Set(cursor.siblings);
  return all.filter(({ label }) => offered.size < offered.add(label).size);
}

function keys(root: Schema, { path, word }: YamlCursor, hasColon: boolean): Suggestion[] {
  const { properties = {}, propertyNames } = schemaAt(root, path) ?? {};
  return [...Object.keys(properties), ...(propertyNames?.examples?.map(String) ?? [])].map(
    (key) => {
      const schema = schemaAt(root, [...path, key]) ?? {};
      const isBlock = typesOf(schema).includes('object');
      return {
        label: key,
        kind: CompletionItemKind.Property,
        markdown: describeSetting(schema),
        text: hasColon ? key : `${key}:${isBlock ? '' : ' '}`,
        span: word,
        continues: !hasColon && values(schema, word).length > 0,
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
