import type { Plan, Task } from '../plan';
import { checklistContents, taskContents } from './contents';
import type { Layout } from './formats/layout';
import { groupsOf, isLeaf, leavesOf, openingOf, type Section } from './formats/section';
import { entryAllowance, type Spend } from './limits';
import { codeBlock } from './markdown/code-block';
import type { Document } from './markdown/document';
import { within } from './markdown/lines';
import { unwrap } from './markdown/wrapped';
import { surroundingsIn } from './references/surroundings';
import { agentIn, readsAsManual } from './task-kind';

/** Reads what each section says. */
export function readTasks(
  document: Document,
  { format, sections }: Layout,
  title: string | undefined,
): Pick<Plan, 'tasks' | 'groups'> {
  const spend = entryAllowance();
  const surroundings = surroundingsIn(sections, title, document.prose);
  const contents = format ? checklistContents : taskContents;
  const read = new Map<Section, Task>();
  for (const section of sections) {
    const { id, idSpan, name, heading, body, phase, parent } = section;
    const opening = openingOf(section);
    const lines = unwrap(document.prose, within(document.lines, opening));
    const { files, filesList, annotations, steps } = contents(
      document,
      lines,
      surroundings(section),
      spend,
    );
    const amendments = [section, ...groupsOf(section)].flatMap((each) => each.amendments);
    spend(amendments.length, heading);
    const context = [...section.context, ...groupsOf(section).map(openingOf), ...amendments].sort(
      (a, b) => a.start - b.start,
    );
    const codeBlocks = within(document.fences, opening).map((fence) => codeBlock(document, fence));
    const done = steps.length > 0 && steps.every(({ ticked }) => ticked);
    const task: Task = {
      id,
      idSpan,
      name,
      heading,
      body,
      phase,
      context,
      files,
      filesList,
      annotations,
      steps,
      codeBlocks,
      done,
    };
    const group = parent && read.get(parent);
    const agent = agentIn(lines) ?? group?.agent;
    if (agent) task.agent = agent;
    const above = [phase?.value ?? '', ...groupsOf(section).map((each) => each.name)];
    if (readsAsManual(task, lines, above)) task.readsAsManual = true;
    read.set(section, group ? inherit(task, group, spend) : task);
  }
  const tasksOf = (some: Section[]) => some.flatMap((section) => read.get(section) ?? []);
  const leaves = sections.filter(isLeaf);
  chain((format?.batches(document, leaves) ?? []).map(tasksOf), spend);
  const groups = sections
    .filter((section) => !isLeaf(section))
    .map((section) => {
      const { id, idSpan, name, heading, body } = section;
      return { id, idSpan, name, heading, body, leaves: leavesOf(section).map((leaf) => leaf.id) };
    });
  return { tasks: tasksOf(leaves), groups };
}

/** A group's dependencies pass to its leaves, and so do its files to a leaf that names none. */
function inherit(task: Task, group: Task, spend: Spend): Task {
  const { files, filesList } = task.filesList || task.files.length > 0 ? task : group;
  spend(
    group.annotations.reduce((sum, { references }) => sum + references.length + 1, files.length),
    task.heading,
  );
  return { ...task, files, filesList, annotations: [...task.annotations, ...group.annotations] };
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
