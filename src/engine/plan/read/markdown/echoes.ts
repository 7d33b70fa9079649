import { wholeWord } from '../patterns';
import { AMENDMENT_WORDS, REPORT_WORDS } from '../vocabulary';
import { PHASE, type Heading } from './task-heading';

const REPORT = new RegExp(`^${wholeWord(REPORT_WORDS)}`, 'i');
const AMENDMENTS = new RegExp(`^(?!.*${PHASE}).*${wholeWord(AMENDMENT_WORDS)}`, 'i');

/** Unmarks the headings that only repeat a task's id, such as "Task 2 results". */
export function withoutEchoes(headings: Heading[]): Heading[] {
  const title = numberedTitle(headings);
  const [seen, amendable] = [new Set<string>(), new Set<string>()];
  let current: Heading | undefined;
  let amendments: Heading | undefined;
  return headings.map((heading) => {
    const { task, level } = heading;
    if (amendments && level <= amendments.level) amendments = undefined;
    if (!task && level > 1 && AMENDMENTS.test(heading.title)) amendments ??= heading;
    if (!task) return heading;
    if (amendments && amendable.has(task.id))
      return { ...heading, task: undefined, amends: task.id };
    if (!amendments) amendable.add(task.id);
    const isUnderItself = current?.task?.id === task.id && current.level < level;
    const isReport = seen.has(task.id) && !task.separated && REPORT.test(task.name);
    if (heading === title || isUnderItself || isReport) return { ...heading, task: undefined };
    current = heading;
    seen.add(task.id);
    return heading;
  });
}

/** "# Task 7: Exports", over tasks that are not 7.1 and 7.2. */
function numberedTitle([first, ...others]: Heading[]): Heading | undefined {
  const id = first?.level === 1 ? first.task?.id : undefined;
  const tasks = others.filter(({ task }) => task);
  const isTitle =
    id &&
    tasks.length > 0 &&
    tasks.every(
      ({ level, task }) =>
        level > 1 && !(task?.id.startsWith(id) && /^\D/.test(task.id.slice(id.length))),
    );
  return isTitle ? first : undefined;
}
