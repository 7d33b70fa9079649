import type { Span } from '../../../base/text';
import type { Document } from '../markdown/document';
import { within } from '../markdown/lines';
import { BOX, numberedItems, outerBoxes } from './boxes';
import { listSections } from './list-sections';
import type { Format } from './plan-format';
import { headingSections } from './task-headings';

const TASKS = /^(#{2,3}) \W{0,8}(?:tasks? ?(?:\/|&|and) ?sub-?tasks?|任务 ?\/ ?子任务)/i;
const PLAIN_TASKS = /^(#{2,3}) \W{0,8}(?:implementation )?tasks\W*$/i;

/** The marks after an id, and the acceptance criteria that a task cites. */
const marks = /^[*\s]*(?:[:：.)]|[-–—]+)?\s*|\s*[(（]ACs?\b[^()]*[)）]/g;

/** A BMAD story: the outer boxes under "Tasks / Subtasks". Its notes speak of tasks, and hold none. */
export const bmad: Format = {
  name: 'bmad',
  recognise: (document) => {
    const span = tasksSection(document);
    return !!span && within(document.lines, span).some(({ text }) => BOX.test(text)) && 'sure';
  },
  read({ document, headings }) {
    const span = tasksSection(document);
    if (!span) return undefined;
    const inside = within(headings, span);
    const prose = document.prose.slice(0, span.end);
    const boxes = outerBoxes(within(document.lines, span)).filter(
      ({ kind }) => kind !== 'criterion',
    );
    const items = numberedItems(boxes.map(({ line }) => line));
    const sections = inside.some(({ task }) => task)
      ? headingSections(prose, inside)
      : listSections(document, headings, items, { holds: () => false, marks });
    return sections.length > 0 ? { sections, pathsInProse: true, sharesRest: true } : undefined;
  },
};

function tasksSection({ lines, prose }: Document): Span | undefined {
  const isStory = lines.slice(0, 20).some(({ text }) => /^# \W{0,8}story\b/i.test(text));
  const at = lines.findIndex(({ text }) => TASKS.test(text) || (isStory && PLAIN_TASKS.test(text)));
  const heading = lines[at];
  if (!heading) return undefined;
  const level = heading.text.indexOf(' ');
  const ends = new RegExp(`^#{1,${level}} (?!\\W{0,8}(?:task \\d|review follow))`, 'i');
  const next = lines.slice(at + 1).find(({ text }) => ends.test(text));
  return { start: heading.end, end: next?.start ?? prose.length };
}
