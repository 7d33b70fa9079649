import { groupBy } from '../base/collections';
import { bullets, document, taskTitle } from '../base/markdown';
import { applyEdits, lineEnding, slice, type Span, type TextEdit } from '../base/text';
import { HUMAN } from './graph/graph-task';
import { matchTasks } from './identity';
import { parsePlan } from './parse';
import type { Plan, Step, Task } from './plan';
import { summaryPathOf } from './read/formats/gsd';
import { readDocument } from './read/markdown/document';
import { stepsIn } from './read/markdown/fields';
import { within } from './read/markdown/lines';

const tick = (steps: Step[]): TextEdit[] =>
  steps.flatMap(({ box, ticked }) => (ticked ? [] : { span: box, text: 'x' }));

/**
 * The steps to tick when a task finishes. Manual steps stay unticked unless a person did the task.
 */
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
 * Returns the file update that records these tasks of the `approved` plan as finished, or undefined
 * if nothing would change. `current` is another version of the plan, in which tasks may have been
 * added, edited, moved and renumbered.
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
  const ids = idsIn(current, approved);
  const text = tickSteps(
    current,
    taskIds.flatMap((id) => ids.get(id) ?? []),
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

/** The plan without ticks, dependencies and Execution Mode, so that editing those changes no task. */
export function withoutBookkeeping({ text, tasks, executionModeSection }: Plan): string {
  const characters = withoutTicks(text).split('');
  const blank = ({ start, end }: Span) => characters.fill(' ', start, end);
  if (executionModeSection) blank(executionModeSection.span);
  for (const { span } of tasks.flatMap(({ annotations }) => annotations)) {
    const lineStart = text.lastIndexOf('\n', span.start) + 1;
    const alone = !/[\p{L}\p{N}]/u.test(text.slice(lineStart, span.start));
    blank({ start: alone ? lineStart : span.start, end: span.end });
  }
  return characters.join('');
}

/**
 * Matches the tasks, or the groups, of two versions of a plan. A renamed one is matched by its
 * body.
 */
function matchVersions(before: Plan, after: Plan, kind: 'tasks' | 'groups') {
  const identitiesIn = (plan: Plan) => {
    const text = withoutTicks(plan.text);
    const words = (span: Span) => slice(text, span).replace(/\s+/g, ' ').trim();
    return plan[kind].map(({ id, name, heading, body, doneMark }) => ({
      ...{ id, name, doneMark },
      textHash: words(body),
      details: words({ start: heading.end, end: body.end }),
    }));
  };
  return matchTasks(
    identitiesIn(before),
    identitiesIn(after),
    ({ id, details }) => details && `${id} ${details}`,
  );
}

/** Maps each task's id in `approved` to its id in `current`. Removed tasks are left out. */
export function idsIn(current: string, approved: string): Map<string, string> {
  const [before, after] = [parsePlan(approved), parsePlan(current)];
  const matches = [...matchVersions(before, after, 'tasks')];
  // A file may have been reused for another plan, which happens to have a task of the same name.
  const telling = matches.filter(
    ([now, old]) => before.title === after.title || now.textHash === old.textHash,
  );
  const isSamePlan = telling.length * 2 >= Math.min(before.tasks.length, after.tasks.length);
  return new Map(isSamePlan ? matches.map(([now, old]) => [old.id, now.id]) : []);
}

/** An edit that adds more words than this to a task is taken to ask for other work. */
const MOST_NEW_WORDS = 3;

/**
 * The ids in `approved` of the tasks that ask for more in `current`: they have gained a step, or more
 * words than a rewording brings. What the run's own agents wrote, in the plans `byAgents`, is not new.
 */
export function extendedIn(current: string, approved: string, byAgents: string[] = []): string[] {
  if (current === approved) return [];
  const contentsOf = (text: string) => {
    const plan = parsePlan(text);
    const essence = withoutBookkeeping(plan);
    const tasks = new Map(plan.tasks.map((task) => [task.id, task]));
    const contents = [...idsIn(text, approved)].flatMap(([id, idThere]) => {
      const task = tasks.get(idThere);
      if (!task) return [];
      const details = essence.slice(task.heading.end, task.body.end).toLowerCase();
      const words = new Set(details.match(/\p{sc=Han}|[^\P{L}\p{sc=Han}]+/gu));
      return [[id, { words, steps: stepsDone(task).length }] as const];
    });
    return new Map(contents);
  };
  const known = [approved, ...byAgents].map(contentsOf);
  return [...contentsOf(current)].flatMap(([id, { words, steps }]) => {
    const versions = known.flatMap((plan) => plan.get(id) ?? []);
    const added = [...words].filter((word) => !versions.some((old) => old.words.has(word)));
    return added.length > MOST_NEW_WORDS || versions.every((old) => steps > old.steps) ? id : [];
  });
}

const OPEN = 'pending|to.?do|open|not.started|draft|approved|ready';
const BEGUN =
  'done|completed?|finished|implemented|in.progress|(?:in.|ready.for.)?review|blocked|deferred|cancell?ed';
const statusField = (values: string) =>
  `(?:\\bstatus|"status"|\\*\\*status(?:\\*\\*)?):[*"' ]{0,6}(?:✅ ?)?(?:${values})\\b[*"']{0,2}`;
const HAS_BEGUN = new RegExp(statusField(BEGUN), 'i');
const PROGRESS_MARK = new RegExp(
  `${statusField(`${BEGUN}|${OPEN}`)}(?:, ?(?=\\S))?| ?(?:[✅✓✔☑]\\uFE0F?|[([](?:${BEGUN}|${OPEN})[)\\]])`,
  'giu',
);
const MARKED_BOX = /^([\s>]*(?:(?:[-*+]|\d+[.)])\s+)?)\[[xX~/-]\]/;

/**
 * Returns `after` with its checkboxes, statuses and done marks reset to those of `before`. Other
 * edits are kept.
 */
export function withProgressOf(before: string, after: string): string {
  const plans = [parsePlan(before), parsePlan(after)] as const;
  const statuses = (['tasks', 'groups'] as const)
    .flatMap((kind) => [...matchVersions(...plans, kind)])
    .flatMap(([{ doneMark: now }, { doneMark: old }]) =>
      now && old && [now, old].every(({ span }) => span.start < span.end)
        ? { span: now.span, text: slice(before, old.span) }
        : [],
    );

  // Steps often repeat word for word, so each line is matched with its own occurrence.
  const originals = groupBy(keyedLines(before), ({ key }) => key);
  const lines = keyedLines(applyEdits(after, statuses)).flatMap(({ line, key, above }) => {
    const original = originals.get(key)?.shift();
    if (original) return original.line;
    // The last key of a JSON object cannot be removed without the comma before it.
    const isNewStatus =
      above !== undefined && originals.has(above) && HAS_BEGUN.test(line) && !/"\s*$/.test(line);
    return isNewStatus ? [] : line;
  });
  return lines.join('\n');
}

/** Keys each line by its text without progress marks. A bare status is keyed by the line above it too. */
function keyedLines(text: string) {
  let previous = '';
  return text.split('\n').map((line) => {
    const unmarked = line.replace(PROGRESS_MARK, '');
    const key = unmarked.replace(MARKED_BOX, '$1[ ]');
    if (unmarked !== line && !/[\p{L}\p{N}]/u.test(key))
      return { line, key: `${previous}\n${key}`, above: previous };
    if (key.trim()) previous = key;
    return { line, key, above: undefined };
  });
}
