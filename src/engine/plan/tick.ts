import { bullets, document, taskTitle } from '../base/markdown';
import { applyEdits, lineEnding, type TextEdit } from '../base/text';
import { HUMAN } from './graph/graph-task';
import { parsePlan } from './parse';
import type { Step, Task } from './plan';
import { summaryPathOf } from './read/formats/gsd';
import { readDocument } from './read/markdown/document';
import { stepsIn } from './read/markdown/fields';
import { within } from './read/markdown/lines';

const tick = (steps: Step[]): TextEdit[] =>
  steps.flatMap(({ box, ticked }) => (ticked ? [] : { span: box, text: 'x' }));

/** An agent has not done the steps that are for a person. */
const stepsDone = ({ steps, agent }: Task) =>
  agent?.value.toLowerCase() === HUMAN ? steps : steps.filter(({ manual }) => !manual);

/** Marks these tasks as finished in their format's own way, and each group that they complete. */
export function tickSteps(text: string, taskIds: Iterable<string>): string {
  const ids = new Set(taskIds);
  const { tasks, groups } = parsePlan(text);
  const { lines } = readDocument(text);
  const finished = tasks.filter(({ id }) => ids.has(id));
  const open = new Set(tasks.filter(({ id, done }) => !done && !ids.has(id)).map(({ id }) => id));
  const completed = groups.filter(
    ({ leaves }) => leaves.some((id) => ids.has(id)) && !leaves.some((id) => open.has(id)),
  );
  const marks = [...finished.filter(({ done }) => !done), ...completed].flatMap(({ doneMark }) =>
    doneMark ? { ...doneMark, text: doneMark.text.replaceAll('\n', lineEnding(text)) } : [],
  );
  return applyEdits(text, [
    ...tick(finished.flatMap(stepsDone)),
    ...tick(stepsIn(completed.flatMap(({ heading }) => within(lines, heading)))),
    ...marks,
  ]);
}

/**
 * Returns the file update that records these tasks as finished, or undefined if nothing would
 * change. `current` is the plan as the run left it, in which tasks may have been moved and
 * renumbered.
 */
export function progressFile(
  planPath: string,
  approved: string,
  current: string,
  taskIds: string[],
) {
  const { format, tasks } = parsePlan(approved);
  const finished = tasks.filter(({ id }) => taskIds.includes(id));
  if (format === 'gsd') {
    // GSD marks nothing in a plan: a summary beside it shows that all of it has run.
    const path = summaryPathOf(planPath);
    const text = document(
      '# Summary',
      'Planloom ran every task of this plan.',
      bullets(tasks.map(taskTitle)),
    );
    return path && finished.length === tasks.length ? { path, text } : undefined;
  }
  const names = new Map(finished.map(({ id, name }) => [id, name]));
  const now = parsePlan(current).tasks;
  const namesNow = new Set<string | undefined>(now.map(({ name }) => name));
  // A task with an explicit id still matches after being renamed, unless its old name now has
  // another id.
  const same = now.filter(
    ({ id, idSpan, name }) =>
      names.get(id) === name ||
      (idSpan.start < idSpan.end && names.has(id) && !namesNow.has(names.get(id))),
  );
  const text = tickSteps(
    current,
    same.map(({ id }) => id),
  );
  return text === current ? undefined : { path: planPath, text };
}

/**
 * Blanks every checkbox and status, so that progress can be told from an edit. Offsets are
 * preserved, and code examples keep their ticks.
 */
export function withoutTicks(text: string): string {
  const { tasks, groups } = parsePlan(text);
  const marks = [...tasks, ...groups].flatMap(({ doneMark }) => doneMark?.span ?? []);
  const boxes = stepsIn(readDocument(text).lines).map(({ box }) => box);
  const spans = [...boxes, ...marks].map((span) => ({
    span,
    text: ' '.repeat(span.end - span.start),
  }));
  return applyEdits(text, spans);
}
