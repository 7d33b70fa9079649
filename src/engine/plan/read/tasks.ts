import type { Plan, Task } from '../plan';
import { dependenciesInSentence, readAnnotations } from './annotations';
import { codeBlock } from './code-block';
import type { Document } from './document';
import { readFiles } from './files';
import type { Layout } from './layout';
import { entryAllowance, type Spend } from './limits';
import { namedPaths } from './named-paths';
import { groupsOf, leavesOf, openingOf, type Section } from './section';
import { lineStart, linesIn, within, type Line } from './source';
import { stepsIn } from './steps';
import { surroundingsIn, type Surroundings } from './surroundings';
import { unwrap } from './wrapped';

type Contents = Pick<Task, 'files' | 'filesList' | 'annotations' | 'steps'>;

/** Reads what each section says. A group's Files list and dependencies pass to its leaves. */
export function readTasks(
  document: Document,
  { format, sections }: Layout,
  title: string | undefined,
): Pick<Plan, 'tasks' | 'groups'> {
  const spend = entryAllowance();
  const surroundings = surroundingsIn(sections, title);
  const read = new Map<Section, Task>();
  const plan: Pick<Plan, 'tasks' | 'groups'> = { tasks: [], groups: [] };
  for (const section of sections) {
    const { id, idSpan, name, heading, body, phase, parent, children } = section;
    const opening = openingOf(section);
    const lines = linesIn(document.prose, {
      ...opening,
      start: lineStart(document.prose, opening.start),
    });
    const own = (format ? checklistContents : contents)(
      unwrap(document.prose, lines),
      surroundings(section),
      spend,
    );
    const group = parent && read.get(parent);
    const task: Task = {
      ...{ id, idSpan, name, heading, body, phase },
      ...(group ? inherit(own, group, (entries) => spend(entries, heading)) : own),
      context: [...section.context, ...groupsOf(section).map(openingOf)].sort(
        (a, b) => a.start - b.start,
      ),
      codeBlocks: within(document.fences, opening).map((fence) => codeBlock(document, fence)),
      done: own.steps.length > 0 && own.steps.every(({ ticked }) => ticked),
    };
    read.set(section, task);
    if (children.length === 0) plan.tasks.push(task);
    else
      plan.groups.push({
        id,
        idSpan,
        name,
        heading,
        body,
        leaves: leavesOf(section).map((leaf) => leaf.id),
      });
  }
  let needs: string[] = [];
  for (const batch of format?.batches(
    document,
    sections.filter(({ children }) => children.length === 0),
  ) ?? []) {
    for (const task of batch.flatMap((leaf) => read.get(leaf) ?? [])) {
      spend(needs.length, task.heading);
      task.formatNeeds = needs;
    }
    needs = batch.map(({ id }) => id);
  }
  return plan;
}

function contents(lines: Line[], plan: Surroundings, spend: Spend): Contents {
  const rest = lines.slice(1);
  return {
    ...readFiles(rest, spend),
    annotations: readAnnotations(rest, plan, spend),
    steps: stepsIn(lines),
  };
}

/** A checklist's task names its files, and often its dependencies, in its own sentence. */
function checklistContents(lines: Line[], plan: Surroundings, spend: Spend): Contents {
  const listed = contents(lines, plan, spend);
  const [first, ...rest] = lines;
  if (!first) return listed;
  const told = rest.filter(
    ({ end }) => !listed.annotations.some(({ span }) => span.start < end && end <= span.end),
  );
  return {
    files: listed.filesList ? listed.files : namedPaths([first, ...told], spend),
    filesList: listed.filesList,
    annotations: [...listed.annotations, ...dependenciesInSentence(first, plan, spend)],
    // A checklist that follows the last task is the phase's, not that task's.
    steps: first.text.startsWith('#')
      ? listed.steps
      : stepsIn([first, ...rest.filter(({ indent }) => indent > first.indent)]),
  };
}

function inherit(own: Contents, group: Contents, spend: (entries: number) => void): Contents {
  const { files, filesList } = own.filesList || own.files.length > 0 ? own : group;
  spend(
    group.annotations.reduce((sum, { references }) => sum + references.length + 1, files.length),
  );
  return {
    files,
    filesList,
    steps: own.steps,
    annotations: [...own.annotations, ...group.annotations],
  };
}
