import { parsePlan } from './parse';
import type { Step } from './plan';
import { readDocument } from './read/document';
import { linesIn } from './read/source';
import { stepsIn } from './read/tasks';
import { applyEdits } from './text';

const mark = (text: string, steps: Step[], character: string) =>
  applyEdits(
    text,
    steps.map(({ box }) => ({ span: box, text: character })),
  );

/** Ticks every step of these tasks, and changes nothing else. */
export function tickSteps(text: string, taskIds: Iterable<string>): string {
  const ids = new Set(taskIds);
  const steps = parsePlan(text).tasks.flatMap((task) => (ids.has(task.id) ? task.steps : []));
  return mark(
    text,
    steps.filter(({ ticked }) => !ticked),
    'x',
  );
}

/** The text with every box blank, for telling progress from an edit. Examples keep their ticks. */
export function withoutTicks(text: string): string {
  const lines = linesIn(readDocument(text).prose, { start: 0, end: text.length });
  return mark(text, stepsIn(lines), ' ');
}
