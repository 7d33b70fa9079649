import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import type { Span, Spanned } from '../../../base/text';
import { taskLabel } from '../../../base/words';
import type { FormatName, Task, TaskHeading } from '../../plan';
import { checkTaskCount, type Spend } from '../limits';
import type { Document } from '../markdown/document';
import { lineStart, spanOf, type Line } from '../markdown/lines';
import type { Heading } from '../markdown/task-heading';
import { plainText, TASK_PART_WORDS, wholeWord } from '../vocabulary';

/** The location of a task or a group, as a format finds it. */
export interface Section extends TaskHeading {
  parent?: Section;
  children: Section[];
  phase?: Spanned<string>;
  /** The introductions of the phases that contain it. */
  context: Span[];
  /** Later sections that add to it. */
  amendments: Span[];
  stated?: Stated;
}

/**
 * Task properties that a format states in its own syntax. They override what is parsed from the
 * task's lines.
 */
interface Stated extends Partial<Omit<Task, keyof TaskHeading>> {
  /** The task's text, where that is not simply its lines of Markdown. The first is its heading. */
  lines?: Line[];
}

/** An empty span, for the position of an id that is not written. */
export const noSpan = (start: number): Span => ({ start, end: start });

/** Makes a section, as the last child of its parent. */
export function openSection(found: TaskHeading & Partial<Section>): Section {
  const section: Section = { context: [], ...found, children: [], amendments: [] };
  found.parent?.children.push(section);
  return section;
}

export const isLeaf = ({ children }: Section) => children.length === 0;

export const leavesOf = (section: Section): Section[] =>
  isLeaf(section) ? [section] : section.children.flatMap(leavesOf);

/** The groups that contain a section, nearest first. */
export const groupsOf = ({ parent }: Section): Section[] =>
  parent ? [parent, ...groupsOf(parent)] : [];

/** A section's own text. For a group, this is the text above its first task. */
export const openingOf = ({ body, children }: Section): Span => ({
  start: body.start,
  end: children[0]?.body.start ?? body.end,
});

/** A heading that is not a task, with its text up to the next heading or task. */
export interface Above {
  heading: Heading;
  opening: Span;
}

/** `headings` run from the outermost to the nearest. */
export function placeUnder(headings: Above[]): Pick<Section, 'phase' | 'context'> {
  const nearest = headings.at(-1)?.heading;
  return {
    phase: nearest && { value: plainText(nearest.title), span: spanOf(nearest) },
    context: headings.map(({ opening }) => opening),
  };
}

/**
 * Finds the tasks in one tool's plans, or returns undefined if the file is not in that format. The
 * lines within a task are parsed the same way for every format.
 */
export type Format = (outline: Outline) => Layout | undefined;

export interface Outline {
  document: Document;
  headings: Heading[];
  /** The sections under headings such as "Task 1". */
  headed: Section[];
  spend: Spend;
}

export interface Layout {
  name: FormatName;
  /** The tasks and groups, in written order. */
  sections: Section[];
  /** A task with no Files list writes the paths that its text names. */
  pathsInProse?: boolean;
  /** Each batch waits for the one before it. Absent when the file says nothing of order. */
  batches?: Section[][];
  waveIds?: Spanned<string>[];
  /** The text after the last task has the details, so every agent gets it. */
  sharesRest?: boolean;
  /** For a file that is not Markdown: its title, and the text that every agent receives. */
  frame?: { title?: string; shared: Span[] };
  /** The format found little evidence for these tasks, or other headings that could be tasks. */
  isGuess?: boolean;
  diagnostics?: Diagnostic[];
}

export const isCancelled = (status: string) => /^\W*cancell?ed\b/i.test(status);

export const cancelledTask = ({ id, heading }: Pick<Section, 'id' | 'heading'>) =>
  diagnostic('cancelled-task', heading, `${taskLabel(id)} is cancelled, so it will not run.`);

const TASK_PART = new RegExp(`^\\P{L}{0,8}${wholeWord(TASK_PART_WORDS)} ?(?:\\d|[:：]|$)`, 'iu');

/** The usual plan: `### Task 1: Name`. */
export const taskHeadings: Format = ({ headed }) =>
  headed.length > 0 ? { name: 'markdown', sections: headed } : undefined;

/** The tasks and groups of a plan whose tasks are headings, in written order. */
export function headingSections(prose: string, headings: Heading[]): Section[] {
  const sections: Section[] = [];
  const open: (Above & { section?: Section })[] = [];
  const byId = new Map<string, Section>();
  for (const [index, heading] of headings.entries()) {
    const next = headings[index + 1];
    if (isPartOf(open.findLast(({ section }) => section)?.heading, heading, next)) continue;
    for (let top; (top = open.at(-1)) && top.heading.level >= heading.level; open.pop()) {
      if (top.section) top.section.body.end = lineStart(prose, heading.start);
    }
    const opening = { start: heading.start, end: next?.start ?? prose.length };
    if (!heading.task) {
      const amendment = open.findLast((above) => above.heading.amends)?.heading ?? heading;
      byId.get(amendment.amends ?? '')?.amendments.push(opening);
      if (index > 0 || heading.level > 1) open.push({ heading, opening });
      continue;
    }
    const parent = open.findLast(({ section }) => section)?.section;
    const { id, idSpan, name } = heading.task;
    const body = { start: heading.start, end: prose.length };
    const spans = { idSpan, heading: spanOf(heading), body };
    const place = placeUnder(open.filter((above) => !above.section));
    const section = openSection({ id, name, parent, ...spans, ...place });
    sections.push(section);
    byId.set(id, section);
    checkTaskCount(sections);
    open.push({ heading, section, opening });
  }
  return sections;
}

/**
 * Whether a heading continues the task above, as "### Step 2" does after "### Task 1" unless it has
 * tasks under it.
 */
const isPartOf = (task: Heading | undefined, heading: Heading, next: Heading | undefined) =>
  task?.level === heading.level &&
  !heading.task &&
  !(next?.task && next.level > heading.level) &&
  TASK_PART.test(heading.title);
