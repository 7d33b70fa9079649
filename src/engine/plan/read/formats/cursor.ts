import { slice } from '../../../base/text';
import type { Document } from '../markdown/document';
import { around, linesOf, lineStart, spanAt, spanOf, type Line } from '../markdown/lines';
import { plainText } from '../vocabulary';
import {
  cancelledTask,
  isCancelled,
  noSpan,
  openSection,
  type Format,
  type Section,
} from './plan-format';
import { cursorFrontMatter } from './signs';

// The front matter is read line by line. Agents write it too and leave colons unquoted, which a
// YAML parser rejects.

/** Cursor's `.plan.md`: the `todos` of its front matter. The body holds their details. */
export const cursor: Format = ({ document }) => {
  const { source } = document;
  const todos = todosIn(document);
  const all = todos.map((lines, index) => todoOf(source, lines, index));
  const [first, last] = [all[0], all.at(-1)];
  if (!first || !last) return undefined;
  const isOff = ({ doneMark }: Section) => !!doneMark && isCancelled(slice(source, doneMark.span));
  const head = linesOf(source.slice(0, first.body.start));
  const shared = around({ start: 0, end: source.length }, { ...first.body, end: last.body.end });
  return {
    name: 'cursor',
    sections: all.filter((todo) => !isOff(todo)),
    pathsInProse: true,
    frame: { title: valueOf(head, 'name')?.value, shared },
    diagnostics: all.filter(isOff).map(cancelledTask),
  };
};

/** The lines of each to-do. */
function todosIn(document: Document): Line[][] {
  const lines = linesOf(cursorFrontMatter(document) ?? '');
  const at = lines.findIndex(({ text }) => text === 'todos:');
  const todos: Line[][] = [];
  const indent = lines[at + 1]?.indent ?? 0;
  for (const line of at < 0 ? [] : lines.slice(at + 1)) {
    if (line.indent === indent && line.text.startsWith('- ')) todos.push([line]);
    else if (line.indent > indent || line.text.startsWith('#')) todos.at(-1)?.push(line);
    else break;
  }
  return todos.some((todo) => valueOf(todo, 'content')) ? todos : [];
}

const columnOf = ({ text, indent }: Line) => indent + (/^- +/.exec(text)?.[0].length ?? 0);

/** A key's value, with the lines that continue it. */
function valueOf(lines: Line[], key: string) {
  const pattern = new RegExp(`^(?:- +)?${key}: *(?:[>|][-+]?$)?`);
  const at = lines.findIndex(({ text }) => pattern.test(text));
  const line = lines[at];
  if (!line) return undefined;
  const from = pattern.exec(line.text)?.[0].length ?? 0;
  const rest = lines.slice(at + 1);
  const end = rest.findIndex(({ indent }) => indent <= columnOf(line));
  const own = { ...line, start: line.start + from, text: line.text.slice(from), fields: undefined };
  const parts = [own, ...(end < 0 ? rest : rest.slice(0, end))].filter(({ text }) => text !== '');
  const written = parts.map(({ text }) => text).join(' ');
  const [, double, single] = /^(?:"(.*)"|'(.*)')(?: +#.*)?$/.exec(written) ?? [];
  const value =
    double?.replace(/\\(.)/g, (_, c: string) => (c === 'n' ? ' ' : c)) ??
    single?.replaceAll("''", "'");
  return { value: value ?? written, parts, span: spanOf(own), quoted: value !== undefined };
}

function todoOf(source: string, lines: Line[], index: number): Section {
  const [first, last] = [lines[0], lines.at(-1)];
  const body = { start: first?.start ?? 0, end: last?.end ?? 0 };
  const [id, content, status] = ['id', 'content', 'status'].map((key) => valueOf(lines, key));
  const newLine = `\n${source.slice(lineStart(source, body.start), body.start)}${/^- +/.exec(first?.text ?? '')?.[0].replace('-', ' ') ?? ''}`;
  const text = content?.parts ?? [];
  const others = lines.filter(
    (line) =>
      !text.some(({ end }) => end === line.end) && !/^(?:- +)?(?:id|status):/.test(line.text),
  );
  return openSection({
    id: id?.value || String(index + 1),
    idSpan: id ? spanAt(id.span.start + Number(id.quoted), id.value) : noSpan(body.start),
    name: plainText(content?.value ?? ''),
    heading: first ? spanOf(first) : body,
    body,
    doneMark: status
      ? { span: status.span, text: 'completed' }
      : { span: noSpan(body.end), text: `${newLine}status: completed` },
    stated: {
      lines: [...text, ...others],
      steps: [],
      done: /^(?:completed?|done)\b/i.test(status?.value ?? ''),
      slot: { at: body.end, form: `${newLine}{label}: "{value}"`, quoted: true },
    },
  });
}
