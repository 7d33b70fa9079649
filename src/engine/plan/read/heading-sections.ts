import { checkTaskCount } from './limits';
import type { Heading } from './outline';
import { placeUnder, type Above, type Section } from './section';
import { lineStart, spanOf } from './source';
import { TASK_PART_WORDS } from './vocabulary';
import { wholeWord } from './words';

const TASK_PART = new RegExp(`^\\P{L}{0,8}${wholeWord(TASK_PART_WORDS)} ?(?:\\d|[:：]|$)`, 'iu');

interface Open extends Above {
  /** Absent under a heading that is no task. */
  section?: Section;
}

/** The tasks and groups of a plan whose tasks are headings, in written order. */
export function headingSections(prose: string, headings: Heading[]): Section[] {
  const sections: Section[] = [];
  const open: Open[] = [];
  for (const [index, heading] of headings.entries()) {
    if (!heading.task && TASK_PART.test(heading.title) && open.some(({ section }) => section))
      continue;
    for (let top; (top = open.at(-1)) && !holds(top, heading); open.pop()) {
      if (top.section) top.section.body.end = lineStart(prose, heading.start);
    }
    const opening = { start: heading.start, end: headings[index + 1]?.start ?? prose.length };
    if (!heading.task) {
      open.push({ heading, opening });
      continue;
    }
    const parent = open.findLast(({ section }) => section)?.section;
    const phases = open.filter(
      (above) => !above.section && (above.heading !== headings[0] || above.heading.level > 1),
    );
    const section: Section = {
      ...heading.task,
      heading: spanOf(heading),
      body: { start: heading.start, end: prose.length },
      parent,
      children: [],
      ...placeUnder(phases),
    };
    parent?.children.push(section);
    sections.push(section);
    checkTaskCount(sections);
    open.push({ heading, section, opening });
  }
  return sections;
}

const holds = ({ heading }: Open, next: Heading) => heading.level < next.level;
