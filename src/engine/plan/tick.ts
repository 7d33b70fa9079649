import { applyEdits } from '../base/text';
import { parsePlan } from './parse';
import type { Step } from './plan';
import { readDocument } from './read/markdown/document';
import { within } from './read/markdown/lines';
import { stepsIn } from './read/markdown/steps';

const mark = (text: string, steps: Step[], character: string) =>
  applyEdits(
    text,
    steps.map(({ box }) => ({ span: box, text: character })),
  );

/** Ticks every step of these tasks, and the box of each group that they complete. */
export function tickSteps(text: string, taskIds: Iterable<string>): string {
  const ids = new Set(taskIds);
  const { tasks, groups } = parsePlan(text);
  const { lines } = readDocument(text);
  const open = new Set(tasks.filter(({ id, done }) => !done && !ids.has(id)).map(({ id }) => id));
  const completed = groups.filter(
    ({ leaves }) => leaves.some((id) => ids.has(id)) && !leaves.some((id) => open.has(id)),
  );
  const steps = [
    ...tasks.flatMap((task) => (ids.has(task.id) ? task.steps : [])),
    ...stepsIn(completed.flatMap(({ heading }) => within(lines, heading))),
  ];
  return mark(
    text,
    steps.filter(({ ticked }) => !ticked),
    'x',
  );
}

/** The text with every box blank, for telling progress from an edit. Examples keep their ticks. */
export function withoutTicks(text: string): string {
  return mark(text, stepsIn(readDocument(text).lines), ' ');
}
