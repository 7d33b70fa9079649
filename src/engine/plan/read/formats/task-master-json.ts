import { isJsonWithTasks } from './signs';

// The package's main file loads its parts in a way that a bundler cannot follow.
import {
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser/lib/esm/main.js';
import { diagnostic } from '../../../base/diagnostic';
import type { Span } from '../../../base/text';
import type { Document } from '../markdown/document';
import { LONGEST_LINE, type Line } from '../markdown/lines';
import type { Format, Layout } from './plan-format';
import { noSpan } from './section';
import { taskMasterLayout, type Entry } from './task-master';

/** Task Master's `tasks.json`: `tasks` at the top or, in newer files, under a tag. */
export const taskMasterJson: Format = {
  name: 'taskmaster',
  read({ document, spend }) {
    if (!isJsonWithTasks(document)) return undefined;
    const errors: ParseError[] = [];
    const root = parse(document.source, errors);
    const [error] = errors;
    if (error || !root) return invalid(error, document.source.length);
    const tags = (root.children ?? []).flatMap(({ children: [key, value] = [] }) =>
      key && items(value, 'tasks').length > 0 ? { key, value } : [],
    );
    const tag = tags.find(({ key }) => key.value === 'master') ?? tags[0];
    const tasks = items(at(root, 'tasks') ? root : tag?.value, 'tasks');
    const isTaskMaster = tasks.some((task) => at(task, 'title'));
    const layout = taskMasterLayout(isTaskMaster ? entriesOf(document, tasks, true) : [], spend);
    for (const { key } of tags.filter((other) => other !== tag)) {
      const message = `Only the tag "${String(tag?.key.value)}" is read, so the tasks of "${String(key.value)}" will not run. To run them, copy this tag to a file of its own.`;
      layout.diagnostics.push(diagnostic('unread-task', spanOf(key), message));
    }
    return { ...layout, frame: { shared: [] } };
  },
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
  return { sections: [], frame: { shared: [] }, diagnostics };
}

const spanOf = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length });
const inQuotes = (node: Node): Span =>
  node.type === 'string'
    ? { start: node.offset + 1, end: node.offset + node.length - 1 }
    : spanOf(node);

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
    const [id, title, status] = ['id', 'title', 'status'].map((key) => at(task, key));
    const prose = ['description', 'details', 'testStrategy']
      .flatMap((key) => at(task, key) ?? [])
      .filter(({ type }) => type === 'string');
    const gap = text.slice(task.offset + 1, first.offset).replace(/\r\n?/g, '\n');
    const newKey = (pair: string) => `${pair},${gap.trim() === '' ? gap : ' '}`;
    const [described] = prose;
    return {
      id: id ? written(id) : String(index + 1),
      idSpan: id ? inQuotes(id) : noSpan(task.offset),
      name: String(title?.value ?? '').replace(/\s+/g, ' '),
      heading: spanOf(title?.parent ?? first),
      body: spanOf(task),
      status: String(status?.value ?? ''),
      doneMark: status
        ? { span: spanOf(status), text: '"done"' }
        : { span: noSpan(first.offset), text: newKey('"status": "done"') },
      dependencies: items(task, 'dependencies').map((node) => ({
        value: written(node),
        span: spanOf(node),
      })),
      lines: [title ?? first, ...prose].flatMap((node) => linesIn(document, inQuotes(node))),
      slot: described
        ? { at: inQuotes(described).end, form: '\\n**{label}:** {value}', quoted: true }
        : { at: first.offset, form: newKey('"description": "**{label}:** {value}"'), quoted: true },
      subtasks: isTop ? entriesOf(document, items(task, 'subtasks'), false) : [],
    };
  });
}

/** The lines of a JSON string, less its code blocks. Other escapes become spaces, so that offsets hold. */
function linesIn({ source }: Document, { start, end }: Span): Line[] {
  const plain = source
    .slice(start, end)
    .replace(/\\(?:u[\da-f]{4}|.)/gi, (escape) =>
      escape === '\\n' ? ' \n' : ' '.repeat(escape.length),
    );
  let fenced = false;
  return [...plain.matchAll(/\S(?:.*\S)?/g)].flatMap(({ 0: text, index }) => {
    if (text.startsWith('```')) fenced = !fenced;
    const line = {
      start: start + index,
      end: start + index + text.length,
      indent: 0,
      fields: undefined,
    };
    return fenced ? [] : { ...line, text: text.slice(0, LONGEST_LINE) };
  });
}
