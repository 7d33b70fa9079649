import { configSchema, type Schema } from '../../engine/api/basics';
import { indent, paragraph, render, section, styled, type Line } from './terminal';

const MODES = [
  'A plan with an Execution Mode block runs as that says: solo or team.',
  'Otherwise, with maxParallelSubagents: 1, it runs one task at a time.',
  'So does a plan with no depends_on line, unless assumeIndependentWithoutDependsOn is true.',
  'In any other plan, a task starts once its needs have landed. Tasks that write the same file keep their order.',
];

/** The keys of `guardrail.config.yaml`, as its schema describes them. */
export const configHelp = () => render(lines(process.stdout.columns || 80), process.stdout);

const lines = (columns: number): Line[] => [
  ...paragraph(
    [],
    'guardrail.config.yaml is optional, and lies at the root of the repository.',
    columns,
  ),
  '',
  ...keyLines(configSchema, columns),
  ...section(
    'What runs side by side',
    MODES.flatMap((rule) => paragraph(['- '], rule, columns - 2)),
  ),
];

const keyLines = ({ properties = {} }: Schema, columns: number): Line[] =>
  Object.entries(properties).flatMap(([key, schema]) => [
    [styled('cyan', `${key}:`), styled('dim', valuesOf(schema))],
    ...indent(
      schema.properties
        ? keyLines(schema, columns - 2)
        : paragraph(['  '], schema.description ?? '', columns - 2),
    ),
  ]);

function valuesOf({ default: usual, minimum, maximum }: Schema): string {
  const notes = [
    maximum !== undefined && `${minimum} to ${maximum}`,
    usual !== undefined && typeof usual !== 'object' && `default ${JSON.stringify(usual)}`,
  ].filter(Boolean);
  return notes.length > 0 ? ` (${notes.join(', ')})` : '';
}
