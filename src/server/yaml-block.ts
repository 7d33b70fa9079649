import type { Span } from '../engine/base/text';
import type { Schema } from '../engine/base/yaml/schema';
import { configSchema } from '../engine/plan/config/config-schema';
import { MODE_SCHEMA } from '../engine/plan/team/block';
import type { OpenFile } from './open-files';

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
