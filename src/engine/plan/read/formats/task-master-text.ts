import { diagnostic } from '../../../base/diagnostic';
import { spanAt, spanOf, type Line } from '../markdown/lines';
import type { Format } from './plan-format';
import { noSpan } from './section';
import { isTaskFile } from './signs';
import { taskMasterLayout, type Entry } from './task-master';

const SUBTASK = /^(#{2,3} )([\w.-]+?)\. (.*?)(?: \[([\w-]+)\])?$/;
const DEPENDENCIES = /^(?:#{1,3} |\*\*)Dependencies:/;

/** Task Master's `task_006.txt`: one task, with subtasks such as `## 1. Title [pending]`. */
export const taskMasterText: Format = {
  name: 'taskmaster',
  read({ document, spend }) {
    if (!isTaskFile(document)) return undefined;
    const { lines, source } = document;
    // A task's details may have numbered headings, which no status or Dependencies follows.
    const starts = lines.flatMap(({ text }, index) => {
      const match = SUBTASK.exec(text);
      const next = lines.slice(index + 1, index + 3);
      const isSubtask =
        match &&
        (match[4] ?? next.some((line) => /^\*\*Status|^### Dependencies:/.test(line.text)));
      return isSubtask ? index : [];
    });
    const parts = [0, ...starts].map((from, index) => lines.slice(from, starts[index]));
    const [task, ...subtasks] = parts.flatMap((own, index) =>
      entryOf(own, parts[index + 1]?.[0]?.start ?? source.length),
    );
    if (!task) return undefined;
    const whole = {
      ...task,
      body: { ...task.body, end: source.length },
      dependencies: [],
      subtasks,
    };
    const layout = taskMasterLayout([whole], spend);
    const [other] = task.dependencies;
    const message =
      'These tasks are in other files, and a run of this one does not wait for them. Run them first, or run tasks.json.';
    if (other) layout.diagnostics.push(diagnostic('outside-dependency', other.span, message));
    return { ...layout, frame: { title: task.name, shared: [] } };
  },
};

function fieldIn(lines: Line[], label: string) {
  const pattern = new RegExp(`^(?:#{1,3} |\\*\\*)${label}:(?:\\*\\*)? *`);
  for (const { text, start } of lines) {
    const lead = pattern.exec(text)?.[0];
    const value = text.slice(lead?.length);
    if (lead) return { value, span: spanAt(start + lead.length, value) };
  }
  return undefined;
}

function entryOf(lines: Line[], end: number): Entry[] {
  const [first] = lines;
  if (!first) return [];
  const [, hashes = '', number = '', title, mark] = SUBTASK.exec(first.text) ?? [];
  const id = fieldIn([first], 'Task ID') ?? {
    value: number,
    span: spanAt(first.start + hashes.length, number),
  };
  const status = mark
    ? { value: mark, span: spanAt(first.end - mark.length - 1, mark) }
    : fieldIn(lines, 'Status');
  const needs = fieldIn(lines, 'Dependencies');
  const dependencies = [...(needs?.value.matchAll(/\d[\w.-]*/g) ?? [])].map(
    ({ 0: value, index }) => ({
      value,
      span: spanAt((needs?.span.start ?? 0) + index, value),
    }),
  );
  return [
    {
      id: id.value,
      idSpan: id.span,
      name: title ?? fieldIn(lines, 'Title')?.value ?? '',
      heading: spanOf(first),
      body: { start: first.start, end },
      status: status?.value ?? '',
      doneMark: status
        ? { span: status.span, text: 'done' }
        : { span: noSpan(first.end), text: '\n# Status: done' },
      dependencies,
      lines: lines.filter(({ text }) => !DEPENDENCIES.test(text)),
      slot: { at: first.end, form: '\n**{label}:** {value}' },
      subtasks: [],
    },
  ];
}
