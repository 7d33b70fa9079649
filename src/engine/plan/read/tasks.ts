import { posix } from 'node:path';
import type { Span } from '../../base/text';
import type { FileEntry, Plan, Task } from '../plan';
import { namedPaths } from './files/file-entry';
import { readFiles } from './files/listed-files';
import {
  groupsOf,
  isLeaf,
  leavesOf,
  openingOf,
  type Layout,
  type Section,
} from './formats/plan-format';
import type { Spend } from './limits';
import { codeBlock, type Document } from './markdown/document';
import { BULLET, stepsIn, unwrap } from './markdown/fields';
import { lineFrom, within, type Line } from './markdown/lines';
import {
  dependenciesInSentence,
  readAnnotations,
  surroundingsIn,
  type Surroundings,
} from './references/read-references';
import { agentIn, checksIn, readsAsManual, withManualSteps } from './task-kind';

/** Reads a task's files, dependencies and steps. The first of `lines` is its heading. */
function taskContents(
  document: Document,
  lines: Line[],
  plan: Surroundings,
  spend: Spend,
  inProse = false,
): Pick<Task, 'files' | 'filesList' | 'annotations' | 'steps'> {
  const [first, ...rest] = lines;
  const { files: listed, filesList } = readFiles(document, rest, spend);
  const annotations = readAnnotations(rest, plan, spend);
  const isPartial = filesList && isInStep(filesList, rest);
  const files = isPartial ? withNamed(listed, without(annotations, rest), spend) : listed;
  if (!inProse || !first) return { files, filesList, annotations, steps: stepsIn(lines) };
  // A checklist's task names its files, and often its dependencies, in its own sentence.
  const told = without(annotations, lines);
  const sentences = told.filter((line) => line === first || /^[-*+] depends on /i.test(line.text));
  annotations.push(...sentences.flatMap((line) => dependenciesInSentence(line, plan, spend)));
  // A checklist that follows the last task is the phase's, not that task's.
  const own = lines.filter((line) => line === first || line.indent > first.indent);
  const steps = stepsIn(BULLET.test(first.text) ? own : lines);
  return { files: filesList ? files : namedPaths(told, spend), filesList, annotations, steps };
}

/**
 * Drops the lines with dependency annotations, since a path in their comments belongs to another
 * task.
 */
function without(annotations: Task['annotations'], lines: Line[]): Line[] {
  const ends = annotations.map(({ span }) => ({ start: span.end - 1, end: span.end }));
  return lines.filter((line) => within(ends, line).length === 0);
}

/** Whether a Files list is nested in one numbered step, and so covers only that step. */
function isInStep(list: Span, lines: Line[]): boolean {
  const at = lines.findIndex(({ start }) => start === list.start);
  const indent = lines[at]?.indent ?? 0;
  const holder = lines.slice(0, at).findLast((line) => line.indent < indent);
  return /^\d+[.)] /.test(holder?.text ?? '');
}

/** The listed files, and those others that the text names. */
function withNamed(listed: FileEntry[], lines: Line[], spend: Spend): FileEntry[] {
  const known = new Set(listed.map(({ path }) => posix.basename(path)));
  const named = namedPaths(lines, spend);
  return [...listed, ...named.filter(({ path }) => !known.has(posix.basename(path)))];
}

/** Turns a layout's sections into tasks and groups. */
export function readTasks(
  document: Document,
  layout: Layout,
  title: string | undefined,
  spend: Spend,
): Pick<Plan, 'tasks' | 'groups'> {
  const { sections, batches = [] } = layout;
  const surroundings = surroundingsIn(layout, title, document.prose);
  const read = new Map<Section, Task>();
  for (const section of sections) {
    const task = readTask(document, layout, section, surroundings(section), spend);
    const group = section.parent && read.get(section.parent);
    read.set(section, group ? inherit(task, group, section, spend) : task);
  }
  const tasksOf = (some: Section[]) => some.flatMap((section) => read.get(section) ?? []);
  chain(batches.map(tasksOf), spend);
  const groups = sections
    .filter((section) => !isLeaf(section))
    .map((section) => ({ ...headingOf(section), leaves: leavesOf(section).map(({ id }) => id) }));
  return { tasks: tasksOf(sections.filter(isLeaf)), groups };
}

/** Tasks under such a heading are manual, so that a person decides whether they should run now. */
const PUT_OFF =
  /^#+ \P{L}{0,8}(?:deferred|postponed|on hold|won't do|not now)(?: (?:work|items|tasks))?(?: *$| *[(:—–-]| to | until )/iu;

const LANDS_WITH = /^lands?[ _-]with$/;

function headingOf({ id, idSpan, name, heading, body, doneMark }: Section) {
  return { id, idSpan, name, heading, body, ...(doneMark && { doneMark }) };
}

function readTask(
  document: Document,
  { pathsInProse }: Layout,
  section: Section,
  plan: Surroundings,
  spend: Spend,
): Task {
  const { phase, heading } = section;
  const opening = openingOf(section);
  const { lines = unwrap(document.prose, within(document.lines, opening)), ...stated } =
    section.stated ?? {};
  const groups = groupsOf(section);
  const amendments = [section, ...groups].flatMap((each) => each.amendments);
  spend(amendments.length, heading);
  const agent = agentIn(lines);
  const contents = taskContents(document, lines, plan, spend, pathsInProse);
  const checks = checksIn(document, lines, { ...contents, ...stated });
  const [landsWith] = readAnnotations(lines, plan, spend, ({ label }) => LANDS_WITH.test(label));
  const task: Task = {
    ...headingOf(section),
    body: withoutCommentedTasks(document, section.body),
    phase,
    context: [...section.context, ...groups.map(openingOf), ...amendments].sort(
      (a, b) => a.start - b.start,
    ),
    ...contents,
    codeBlocks: within(document.fences, opening).map((fence) => codeBlock(document, fence)),
    done: false,
    ...(agent && { agent }),
    ...(landsWith && { landsWith }),
    ...stated,
    checks: [...(stated.checks ?? []), ...checks],
  };
  const above = [phase?.value ?? '', ...groups.map(({ name }) => name)];
  const isPutOff =
    pathsInProse &&
    section.context.some(({ start }) => PUT_OFF.test(lineFrom(document.source, start).text));
  if (isPutOff || (stated.readsAsManual ?? readsAsManual(task, lines, above)))
    task.readsAsManual = true;
  else task.steps = withManualSteps(task.steps, lines);
  task.done ||= task.steps.length > 0 && task.steps.every(({ ticked, manual }) => ticked || manual);
  return task;
}

/** Trims commented-out tasks from the end of a body, so that the agent does not receive them. */
function withoutCommentedTasks({ source, comments }: Document, body: Span): Span {
  let { end } = body;
  for (const comment of within(comments, body).reverse()) {
    const holdsWork = /(?:^<!--|\n)\s{0,20}(?:#{1,6} |[-*+] \[.\]|```)/.test(
      source.slice(comment.start, comment.end),
    );
    if (!holdsWork || !/^[\s-]*$/.test(source.slice(comment.end, end))) break;
    end = comment.start;
  }
  return { ...body, end };
}

/**
 * A group's dependencies and agent pass to its leaves. Its files pass to a leaf that names none, and
 * its checks to the last leaf.
 */
function inherit(task: Task, group: Task, section: Section, spend: Spend): Task {
  const { parent } = section;
  const isLast = parent?.children.at(-1) === section;
  const { files, filesList } = task.filesList || task.files.length > 0 ? task : group;
  spend(
    group.annotations.reduce((sum, { references }) => sum + references.length + 1, files.length),
    task.heading,
  );
  const agent = task.agent ?? group.agent;
  return {
    ...task,
    files,
    filesList,
    annotations: [...task.annotations, ...group.annotations],
    checks: [...(task.checks ?? []), ...((isLast && group.checks) || [])],
    done: task.done || parent?.stated?.done === true,
    ...(agent && { agent }),
  };
}

function chain(batches: Task[][], spend: Spend): void {
  let needs: string[] = [];
  for (const batch of batches) {
    for (const task of batch) {
      spend(needs.length, task.heading);
      task.formatNeeds = needs;
    }
    needs = batch.map(({ id }) => id);
  }
}
