import type { CodeBlock, Plan, Step, Task } from '../plan';
import { readAnnotations } from './annotations';
import type { Document } from './document';
import type { Fence } from './fences';
import { readFiles } from './files';
import type { Spend } from './limits';
import { groupsOf, leavesOf, openingOf, type Section } from './section';
import { lineEnd, lineStart, linesIn, spanOf, within, type Line } from './source';
import { surroundingsIn } from './surroundings';

const STEP = /^((?:[-*+]|\d{1,9}[.)])[ \t]+\[)([ xX~-])\](?!\()/;

/** Reads what each section says. A group's Files list and dependencies pass to its leaves. */
export function readTasks(
  document: Document,
  sections: Section[],
  spend: Spend,
): Pick<Plan, 'tasks' | 'groups'> {
  const surroundings = surroundingsIn(sections);
  const read = new Map<Section, Task>();
  const plan: Pick<Plan, 'tasks' | 'groups'> = { tasks: [], groups: [] };
  for (const section of sections) {
    const { id, idSpan, name, heading, body, phase, parent, children } = section;
    const opening = openingOf(section);
    const lines = linesIn(document.prose, opening);
    const group = parent && read.get(parent);
    const own = readFiles(lines.slice(1), spend);
    const { files, filesList } = own.filesList || !group ? own : group;
    const inherited = group?.annotations ?? [];
    spend(
      files.length + inherited.reduce((sum, { references }) => sum + references.length + 1, 0),
      heading,
    );
    const steps = stepsIn(lines);
    const task: Task = {
      ...{ id, idSpan, name, heading, body, phase, files, filesList, steps },
      context: [...section.context, ...groupsOf(section).map(openingOf)].sort(
        (a, b) => a.start - b.start,
      ),
      annotations: [...readAnnotations(lines, surroundings(section), spend), ...inherited],
      codeBlocks: within(document.fences, opening).map((fence) => codeBlock(document, fence)),
      done: steps.length > 0 && steps.every(({ ticked }) => ticked),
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
  return plan;
}

export function stepsIn(lines: Line[]): Step[] {
  return lines.flatMap(({ text, start }) => {
    const [, lead, mark] = STEP.exec(text) ?? [];
    if (!lead) return [];
    return {
      box: { start: start + lead.length, end: start + lead.length + 1 },
      ticked: mark === 'x' || mark === 'X',
    };
  });
}

function codeBlock({ text, source }: Document, fence: Fence): CodeBlock {
  const { open, close } = fence;
  const code = text.slice(
    lineEnd(source, open.end) + 1,
    close ? lineStart(source, close.start) : fence.end,
  );
  const lines = code.replace(/\r\n?/g, '\n').replace(/\n$/, '');
  return {
    language: /^[\w+#-]*/.exec(open.info)?.[0].toLowerCase() ?? '',
    code:
      open.column > 0 ? lines.replace(new RegExp(`^[ \\t]{1,${open.column}}`, 'gm'), '') : lines,
    span: spanOf(fence),
  };
}
