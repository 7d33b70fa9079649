import type { Span } from '../../../base/text';
import { checkTaskCount } from '../limits';
import type { Document } from '../markdown/document';
import { lineStart, spanOf, within, type Line } from '../markdown/lines';
import type { Heading } from '../markdown/task-heading';
import { unwrap } from '../markdown/wrapped';
import { anyOf, CHECKPOINT_WORDS, plainText } from '../vocabulary';
import { groupsOf, openSection, placeUnder, type Above, type Section } from './plan-format';

/** A task written as `- [ ] ID name`. */
export interface ListItem {
  line: Line;
  id: string;
  idSpan: Span;
  /** The item is a task itself, and not just a group of the items numbered under it. */
  standsAlone?: boolean;
}

export interface ListSyntax {
  /** Whether `item` is a sub-task of `above`. */
  holds: (above: ListItem, item: ListItem) => boolean;
  /** The marks around a name, which starts after the id. */
  marks: RegExp;
}

/** A rule, a checkpoint, or a bold line that titles the tasks after it. */
const END = new RegExp(
  `^(?:-{3,}|[^\\p{L}\\s-][^\\p{L}\\n]{0,6}${anyOf(CHECKPOINT_WORDS)})|^\\*\\*[^*\\n]+\\*\\*:?\\s*$(?![^])`,
  'imu',
);

/** The tasks and groups of a plan whose tasks are list items, in written order. */
export function listSections(
  { prose, lines }: Document,
  headings: Heading[],
  items: ListItem[],
  format: ListSyntax,
): Section[] {
  const sections: Section[] = [];
  let above: Above[] = [];
  let open: { item: ListItem; section: Section }[] = [];
  for (const [index, item] of items.entries()) {
    const { line, id, idSpan } = item;
    const passed = within(headings, { start: items[index - 1]?.line.end ?? 0, end: line.start });
    for (const [at, heading] of passed.entries()) {
      const end = lineStart(prose, passed[at + 1]?.start ?? line.start);
      above = above.filter((other) => other.heading.level < heading.level);
      if (heading !== headings[0] || heading.level > 1)
        above.push({ heading, opening: { start: heading.start, end } });
    }
    open = open.filter((other) => format.holds(other.item, item));
    const parent = open.at(-1)?.section;
    const gap = {
      start: line.end,
      end: items[index + 1] ? lineStart(prose, items[index + 1]?.line.start ?? 0) : prose.length,
    };
    const body = { start: line.start, end: endIn(prose, headings, gap) };
    const [sentence] = unwrap(prose, within(lines, body));
    const name = plainText(
      (sentence?.text.slice(idSpan.end - line.start) ?? '').replace(format.marks, ''),
    );
    const place = placeUnder(above);
    const section = openSection({
      id,
      idSpan,
      name,
      heading: spanOf(line),
      body,
      parent,
      ...place,
    });
    for (const group of groupsOf(section)) group.body.end = section.body.end;
    sections.push(section);
    checkTaskCount(sections);
    open.push({ item, section });
  }
  return sections;
}

function endIn(prose: string, headings: Heading[], gap: Span): number {
  const [heading] = within(headings, gap);
  const end = Math.max(gap.start, heading ? lineStart(prose, heading.start) : gap.end);
  return gap.start + (END.exec(prose.slice(gap.start, end))?.index ?? end - gap.start);
}
