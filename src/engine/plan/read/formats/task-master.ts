import {
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser/lib/esm/main.js';
import { unique } from '../../../base/collections';
import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import type { Span, Spanned } from '../../../base/text';
import { taskLabel } from '../../../base/words';
import type { Slot, TaskHeading } from '../../plan';
import type { Spend } from '../limits';
import type { Document } from '../markdown/document';
import { linesOf, spanAt, spanOf, type Line } from '../markdown/lines';
import {
  cancelledTask,
  isCancelled,
  isLeaf,
  leavesOf,
  noSpan,
  openSection,
  type Format,
  type Layout,
  type Section,
} from './plan-format';
import { isJsonWithTasks, isTaskFile } from './signs';

/** A task or a subtask, as Task Master's or Ralph's files give it. Its id is as written. */
interface Entry extends TaskHeading {
  status: string;
  /** Ralph does the story with the lowest priority number first, and one with none last. */
  priority?: number;
  dependencies: Spanned<string>[];
  lines: Line[];
  slot: Slot;
  subtasks: Entry[];
}

/** Subtasks run in place of their task, as `2.1`, and wait for all that it depends on. */
function taskMasterLayout(entries: Entry[], spend: Spend) {
  const entryOf = new Map<Section, Entry>();
  const diagnostics: Diagnostic[] = [];
  const cancelled = new Set<string>();
  const add = (entry: Entry, parent?: Section) => {
    const { idSpan, name, heading, body, doneMark, lines, slot, status } = entry;
    const id =
      parent && !entry.id.startsWith(`${parent.id}.`) ? `${parent.id}.${entry.id}` : entry.id;
    const isOff = (each: Entry) => isCancelled(each.status);
    if (isOff(entry) || (entry.subtasks.length > 0 && entry.subtasks.every(isOff))) {
      cancelled.add(id);
      diagnostics.push(cancelledTask({ id, heading }));
      return;
    }
    const done = /^(?:done|completed?|true)$/i.test(status);
    // A deferred task is manual, so that a person decides whether it should run now.
    const isDeferred = status === 'deferred' || parent?.stated?.readsAsManual;
    const stated = { lines, slot, steps: [], done, ...(isDeferred && { readsAsManual: true }) };
    const section = openSection({ id, idSpan, name, heading, body, doneMark, parent, stated });
    entryOf.set(section, entry);
    for (const subtask of entry.subtasks) add(subtask, section);
    const tail = entry.subtasks.at(-1)?.body.end ?? body.end;
    if (tail < body.end) section.amendments.push({ start: tail, end: body.end });
  };
  for (const entry of entries) add(entry);
  const sections = [...entryOf.keys()];
  const byId = new Map(sections.map((section) => [section.id, section]));
  const dependenciesOf = (section: Section) => entryOf.get(section)?.dependencies ?? [];

  // In a subtask, a bare number refers to a sibling. If that would be a later sibling and the
  // parent depends on such a number too, it refers to a top-level task.
  const meaningsOf = (value: string, section: Section) => {
    const { parent, body } = section;
    if (!parent) return [value];
    const isAhead = (id: string) => (byId.get(`${parent.id}.${id}`)?.body.start ?? 0) > body.start;
    const isInherited = (id: string) => dependenciesOf(parent).some((each) => each.value === id);
    const namesTasks =
      isAhead(value) &&
      dependenciesOf(section).some((each) => isAhead(each.value) && isInherited(each.value));
    return namesTasks ? [value, `${parent.id}.${value}`] : [`${parent.id}.${value}`, value];
  };

  const resolve = (section: Section) =>
    dependenciesOf(section).flatMap(({ value, span }) => {
      const ids = meaningsOf(value, section);
      const others = ids.flatMap((id) => byId.get(id) ?? []);
      const need = others.find((other) => other !== section && other !== section.parent);
      if (need) return [need];
      if (
        others.length > 0 ||
        section.stated?.done ||
        ids.some((id) => cancelled.has(id) || cancelled.has(id.replace(/\..*/, '')))
      )
        return [];
      const message = `There is no ${taskLabel(value)} in this file, so ${taskLabel(section.id)} does not wait for it. Correct the id, or see that it is done first.`;
      diagnostics.push(diagnostic('unread-dependency', span, message));
      return [];
    });
  const needs = new Map(sections.map((section) => [section, resolve(section)]));
  // Task Master writes an empty list when no order was specified, so such siblings stay in written
  // order.
  const outermost = sections.filter(({ parent }) => !parent);
  for (const siblings of [outermost, ...sections.map(({ children }) => children)]) {
    const family = new Set(siblings);
    if (siblings.some((each) => needs.get(each)?.some((need) => family.has(need)))) continue;
    const pending = siblings.filter((each) => !leavesOf(each).every(({ stated }) => stated?.done));
    pending.sort((a, b) => (entryOf.get(a)?.priority ?? 0) - (entryOf.get(b)?.priority ?? 0));
    pending.slice(1).forEach((each, at) => needs.get(each)?.push(...pending.slice(at, at + 1)));
  }
  for (const leaf of sections.filter(isLeaf)) {
    const all = [leaf, leaf.parent ?? []].flat().flatMap((each) => needs.get(each) ?? []);
    const formatNeeds = unique(all.flatMap(leavesOf).map(({ id }) => id));
    spend(formatNeeds.length, leaf.heading);
    leaf.stated = { ...leaf.stated, formatNeeds };
  }
  return { name: 'taskmaster' as const, sections, diagnostics, pathsInProse: true };
}

/** Task Master's `tasks.json`: `tasks` at the top or, in newer files, under a tag. Ralph's `prd.json` has `userStories` instead. */
export const taskMasterJson: Format = ({ document, spend }) => {
  if (!isJsonWithTasks(document)) return undefined;
  const errors: ParseError[] = [];
  const root = parse(document.source, errors);
  const [error] = errors;
  if (error || !root) return invalid(error, document.source.length);
  const stories = at(root, 'userStories') ?? at(root, 'stories');
  if (stories) {
    const layout = taskMasterLayout(entriesOf(document, stories.children ?? [], false), spend);
    const shared = [{ start: 0, end: stories.parent?.offset ?? 0 }];
    return { ...layout, name: 'ralph', frame: { shared } };
  }
  const tags = (root.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && items(value, 'tasks').length > 0 ? { key, value } : [],
  );
  const tag = tags.find(({ key }) => key.value === 'master') ?? tags[0];
  const tasks = items(at(root, 'tasks') ? root : tag?.value, 'tasks');
  const isTaskMaster = tasks.some((task) => at(task, 'title'));
  const layout = taskMasterLayout(isTaskMaster ? entriesOf(document, tasks, true) : [], spend);
  for (const { key } of tags.filter((other) => other !== tag)) {
    const message = `Only the tag "${String(tag?.key.value)}" is read, so the tasks of "${String(key.value)}" will not run. To run them, copy this tag to a file of its own.`;
    layout.diagnostics.push(diagnostic('unread-task', nodeSpan(key), message));
  }
  return { ...layout, frame: { shared: [] } };
};

function parse(source: string, errors: ParseError[]) {
  try {
    return parseTree(source, errors, { allowTrailingComma: true });
  } catch (error) {
    // The parser recurses, so nesting without end overflows the stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function invalid(error: ParseError | undefined, length: number): Layout {
  const cause = error
    ? printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase()
    : 'it is nested too deeply';
  const start = Math.min(error?.offset ?? 0, length - 1);
  const span = { start, end: Math.min(length, start + Math.max(1, error?.length ?? 0)) };
  const diagnostics = [diagnostic('plan-syntax', span, `This is not valid JSON: ${cause}.`)];
  return { name: 'taskmaster', sections: [], frame: { shared: [] }, diagnostics };
}

const nodeSpan = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length });
const inQuotes = (node: Node): Span =>
  node.type === 'string'
    ? { start: node.offset + 1, end: node.offset + node.length - 1 }
    : nodeSpan(node);

const at = (object: Node | undefined, key: string) =>
  object?.type === 'object'
    ? object.children?.find(({ children }) => children?.[0]?.value === key)?.children?.[1]
    : undefined;

function items(object: Node | undefined, key: string): Node[] {
  const list = at(object, key);
  return list?.type === 'array' ? (list.children ?? []) : [];
}

function entriesOf(document: Document, tasks: Node[], isTop: boolean): Entry[] {
  const { text } = document;
  // As written, so that subtask 2.10 is not taken for 2.1. No subtask has the number 0.
  const written = (node: Node) =>
    text.slice(inQuotes(node).start, inQuotes(node).end).replace(/\.0$/, '');
  return tasks.flatMap((task, index) => {
    const first = task.type === 'object' ? task.children?.[0] : undefined;
    if (!first) return [];
    const [id, title, passes, priority] = ['id', 'title', 'passes', 'priority'].map((key) =>
      at(task, key),
    );
    const rank = parseFloat(String(priority?.value));
    const status = passes ?? at(task, 'status');
    const prose = ['description', 'details', 'testStrategy']
      .flatMap((key) => at(task, key) ?? [])
      .filter(({ type }) => type === 'string');
    const gap = text.slice(task.offset + 1, first.offset).replace(/\r\n?/g, '\n');
    const newKey = (pair: string) => `${pair},${gap.trim() === '' ? gap : ' '}`;
    const [described] = prose;
    const needs = ['dependencies', 'dependsOn'].flatMap((key) => items(task, key));
    return {
      id: id ? written(id) : String(index + 1),
      idSpan: id ? inQuotes(id) : noSpan(task.offset),
      name: String(title?.value ?? '').replace(/\s+/g, ' '),
      heading: nodeSpan(title?.parent ?? first),
      body: nodeSpan(task),
      status: String(status?.value ?? ''),
      ...(passes && { priority: Number.isNaN(rank) ? Number.MAX_SAFE_INTEGER : rank }),
      doneMark: status
        ? { span: nodeSpan(status), text: passes ? 'true' : '"done"' }
        : { span: noSpan(first.offset), text: newKey('"status": "done"') },
      dependencies: needs.map((node) => ({ value: written(node), span: nodeSpan(node) })),
      lines: [title ?? first, ...prose].flatMap((node) => linesIn(document, inQuotes(node))),
      slot: described
        ? { at: inQuotes(described).end, form: '\\n**{label}:** {value}', quoted: true }
        : { at: first.offset, form: newKey('"description": "**{label}:** {value}"'), quoted: true },
      subtasks: isTop ? entriesOf(document, items(task, 'subtasks'), false) : [],
    };
  });
}

/**
 * The lines of a JSON string, without its code blocks. Other escapes become spaces, which preserves
 * offsets.
 */
function linesIn({ source }: Document, { start, end }: Span): Line[] {
  const plain = source
    .slice(start, end)
    .replace(/\\(?:u[\da-f]{4}|.)/gi, (escape) =>
      escape === '\\n' ? ' \n' : ' '.repeat(escape.length),
    );
  let fenced = false;
  return linesOf(plain).flatMap((line) => {
    if (line.text.startsWith('```')) fenced = !fenced;
    return fenced ? [] : { ...line, start: start + line.start, end: start + line.end, indent: 0 };
  });
}

const SUBTASK = /^(#{2,3} )([\w.-]+?)\. (.*?)(?: \[([\w-]+)\])?$/;
const DEPENDENCIES = /^(?:#{1,3} |\*\*)Dependencies:/;

/** Task Master's `task_006.txt`: one task, with subtasks such as `## 1. Title [pending]`. */
export const taskMasterText: Format = ({ document, spend }) => {
  if (!isTaskFile(document)) return undefined;
  const { lines, source } = document;
  // A task's details may have numbered headings, which no status or Dependencies follows.
  const starts = lines.flatMap(({ text }, index) => {
    const match = SUBTASK.exec(text);
    const next = lines.slice(index + 1, index + 3);
    const isSubtask =
      match && (match[4] ?? next.some((line) => /^\*\*Status|^### Dependencies:/.test(line.text)));
    return isSubtask ? index : [];
  });
  const parts = [0, ...starts].map((from, index) => lines.slice(from, starts[index]));
  const [task, ...subtasks] = parts.flatMap((own, index) =>
    entryOf(own, parts[index + 1]?.[0]?.start ?? source.length),
  );
  if (!task) return undefined;
  const body = { ...task.body, end: source.length };
  const layout = taskMasterLayout([{ ...task, body, dependencies: [], subtasks }], spend);
  const [other] = task.dependencies;
  const message =
    'These tasks are in other files, and a run of this one does not wait for them. Run them first, or run tasks.json.';
  if (other) layout.diagnostics.push(diagnostic('outside-dependency', other.span, message));
  return { ...layout, frame: { title: task.name, shared: [] } };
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

function entryOf(lines: Line[], end: number): Entry | [] {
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
    ({ 0: value, index }) => ({ value, span: spanAt((needs?.span.start ?? 0) + index, value) }),
  );
  return {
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
  };
}
