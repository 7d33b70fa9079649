import { positionsIn, slice } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import type { Plan } from '../../../../src/engine/plan/plan';

export const FENCE = '```';

export const lines = (...parts: string[]) => `${parts.join('\n')}\n`;

export const idsOf = (text: string) => parsePlan(text).tasks.map(({ id }) => id);

/** The entries of one task with this text, as "action path". */
export const filesIn = (body: string) =>
  parsePlan(lines('### Task 1: One', body)).tasks[0].files.map(
    ({ action, path }) => `${action} ${path}`,
  );

/** All that was read, with each range as its place and text, so that spellings of one plan compare equal. */
export function readingOf(plan: Plan) {
  const position = positionsIn(plan.text);
  const words = (text) =>
    text
      .replace(/\s+/g, ' ')
      .replace(/(^| )[*-] /g, '$1- ')
      .trim()
      .toLowerCase();
  const { tasks, groups, shared, executionModeSection, format, isPlan, title } = plan;
  const diagnostics = plan.diagnostics.map(({ code, span }) => ({ code, span }));
  const reading = {
    tasks,
    groups,
    shared,
    executionModeSection,
    format,
    isPlan,
    title,
    diagnostics,
  };
  return JSON.parse(
    JSON.stringify(reading, (key, value) => {
      if (key === 'code') return words(value);
      if (value?.start === undefined) return value;
      const { line, column } = position(value.start);
      return `${line}:${column} ${words(slice(plan.text, value))}`;
    }),
  );
}

/** Every range in a value, however deep. */
export function spansIn(value: unknown): { start: number; end: number }[] {
  if (typeof value !== 'object' || value === null) return [];
  return 'start' in value ? [value as never] : Object.values(value).flatMap(spansIn);
}

/** Ways to save or type a plan that must not change its reading. */
export const SPELLINGS = {
  CRLF: (text) => text.replace(/\r?\n/g, '\r\n'),
  'a BOM': (text) => `\uFEFF${text.replace(/^\uFEFF/, '')}`,
  'trailing spaces': (text) => text.replace(/(?=\r?\n)(?<!\r)/g, ' \t '),
  '* bullets': (text) => text.replace(/^( *)- /gm, '$1* '),
  'labels in capitals': (text) =>
    text.replace(
      /(?<=^\*\*|^- )(?:Files|Create|Modify|Test|Depends on|depends_on)(?=:)/gm,
      (label) => label.toUpperCase(),
    ),
  'non-breaking spaces': (text) => text.replaceAll(' ', '\u00a0'),
  tabs: (text) => text.replace(/(?<=^#{1,6}|^-|:\*\*|^- \w+:|^#+ Task) /gm, '\t'),
};
