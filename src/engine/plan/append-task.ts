import { applyEdits, lineEnding, slice } from '../base/text';
import { parsePlan } from './parse';
import type { Plan, Task } from './plan';

const MARKUP = /^\s*(?:#+|[-*+]|\d+[.)])\s+(?:\[.\]\s+)?/;

/**
 * Adds a task at the end of the plan, in the same style as the last one. Returns the new text and
 * the task's id, or null if the result would not parse as the old tasks plus this one.
 */
export function appendTask(text: string, { name, text: body }: { name: string; text: string }) {
  const plan = parsePlan(text);
  const last = plan.tasks.at(-1);
  if (!last) return null;
  const heading = headingLike(plan, last, name.replace(/\s+/g, ' ').trim());
  const isItem = !heading.trimStart().startsWith('#');
  const indent = isItem ? ' '.repeat(/^\s*\S+\s+/.exec(heading)?.[0].length ?? 2) : '';
  const box = !isItem && last.steps.length > 0 ? ['', '- [ ] Carry out this task.'] : [];
  const at =
    last.body.start + slice(text, last.body).replace(/(\s+(-{3,}|\*{3,}))?\s*$/, '').length;
  const lines = body.trim().split(/\r?\n/);
  // The text comes from an agent. If it would read as further tasks, it is quoted.
  for (const quote of ['', '> ']) {
    const own = [
      '',
      '',
      heading,
      '',
      ...lines.map((line) => (indent + quote + line).trimEnd()),
      ...box,
    ];
    const next = applyEdits(text, [
      { span: { start: at, end: at }, text: own.join(lineEnding(text)) },
    ]);
    const { tasks } = parsePlan(next);
    const keepsOthers = plan.tasks.every(({ id }, index) => tasks[index]?.id === id);
    const [added, ...more] = tasks.slice(plan.tasks.length);
    if (keepsOthers && added && !added.done && more.length === 0)
      return { text: next, id: added.id };
  }
  return null;
}

function headingLike(
  { text, tasks, groups }: Plan,
  { heading, idSpan }: Task,
  name: string,
): string {
  const unticked = (start: string) => start.replace(/\[.\]/, '[ ]');
  const line = slice(text, heading);
  if (idSpan.start === idSpan.end) return unticked(MARKUP.exec(line)?.[0] ?? '') + name;
  const taken = new Set([...tasks, ...groups].map(({ id }) => id));
  let id = slice(text, idSpan).replace(/\D*$/, '') || '0';
  do id = id.replace(/\d+$/, (number) => String(Number(number) + 1).padStart(number.length, '0'));
  while (taken.has(id));
  const start =
    unticked(text.slice(heading.start, idSpan.start)) +
    id +
    (/^[.:)\s*–—-]*/.exec(text.slice(idSpan.end, heading.end))?.[0] ?? ' ');
  const isBoldOpen = start.split('**').length % 2 === 0;
  return start + name + (isBoldOpen ? '**' : '');
}
