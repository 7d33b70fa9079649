import { checkTaskCount } from '../limits';
import { lineStart, spanOf } from '../markdown/lines';
import type { Heading } from '../markdown/task-heading';
import { TASK_PART_WORDS, wholeWord } from '../vocabulary';
import { openSection, placeUnder, type Above, type Format, type Section } from './plan-format';

const TASK_PART = new RegExp(`^\\P{L}{0,8}${wholeWord(TASK_PART_WORDS)} ?(?:\\d|[:：]|$)`, 'iu');

interface Open extends Above {
  /** Absent under a heading that is no task. */
  section?: Section;
}

/** The usual plan: `### Task 1: Name`. */
export const taskHeadings: Format = {
  name: 'markdown',
  read: ({ headed }) => (headed.length > 0 ? { sections: headed } : undefined),
};

/** The tasks and groups of a plan whose tasks are headings, in written order. */
export function headingSections(prose: string, headings: Heading[]): Section[] {
  const sections: Section[] = [];
  const open: Open[] = [];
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
    const place = placeUnder(open.filter((above) => !above.section));
    const section = openSection({
      id,
      idSpan,
      name,
      heading: spanOf(heading),
      body,
      parent,
      ...place,
    });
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
