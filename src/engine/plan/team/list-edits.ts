import { lineEnding, slice, type TextEdit, type Spanned } from '../../base/text';
import { insertAt, lineEnd } from '../graph/edits';
import { lineStart } from '../read/markdown/lines';
import { yamlText, type ExecutionMode, type ListKey, type WrittenWorkstream } from './block';

/** Edits a workstream's lists in the style they are written in, keeping comments. */
export function listEditor(text: string, { source }: ExecutionMode) {
  const eol = lineEnding(text);
  const leadOf = (offset: number) => text.slice(lineStart(text, offset), offset);

  function add(workstream: WrittenWorkstream, key: ListKey, values: string[]): TextEdit[] {
    const items = values.map(yamlText);
    const path = [...workstream.path, key];
    const [span, last] = [source.spanOf(path), workstream[key].at(-1)];
    const written = slice(text, span);
    if (!source.has(path)) return [newKey(workstream, `${key}: [${items.join(', ')}]`)];
    if (!last) {
      const isBare = span.start === source.keySpanOf(path).start;
      const list = `[${items.join(', ')}]`;
      return [
        isBare ? insertAt(text.indexOf(':', span.end) + 1, ` ${list}`) : { span, text: list },
      ];
    }
    if (written.startsWith('[')) return [insertAt(last.span.end, `, ${items.join(', ')}`)];
    if (span.start === last.span.start) {
      return [{ span, text: `[${[yamlText(last.value), ...items].join(', ')}]` }];
    }
    const lines = items.map((item) => eol + leadOf(last.span.start) + item);
    return [insertAt(lineEnd(text, last.span.end), lines.join(''))];
  }

  function newKey({ span, id }: WrittenWorkstream, entry: string): TextEdit {
    if (text[span.start] === '{') return insertAt(id.span.end, `, ${entry}`);
    const indent = ' '.repeat(leadOf(span.start).length);
    return insertAt(lineEnd(text, id.span.end), eol + indent + entry);
  }

  function remove(workstream: WrittenWorkstream, key: ListKey, item: Spanned<string>): TextEdit[] {
    const span = source.spanOf([...workstream.path, key]);
    const index = workstream[key].indexOf(item);
    const [before, after] = [workstream[key][index - 1], workstream[key][index + 1]];
    const cut = (start: number, end: number) => [{ span: { start, end }, text: '' }];
    if (text[span.start] === '-') {
      return cut(lineStart(text, item.span.start) - eol.length, lineEnd(text, item.span.end));
    }
    if (after) return cut(item.span.start, after.span.start);
    return before ? cut(before.span.end, item.span.end) : [{ span, text: '[]' }];
  }

  return { add, remove };
}

export type ListEditor = ReturnType<typeof listEditor>;
