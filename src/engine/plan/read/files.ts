import type { FileAction, FileEntry, Span, Task } from '../plan';
import { BULLET, fieldsOf, labelText, listUnder, type Field } from './fields';
import { readFileEntry, saysNone } from './file-entry';
import type { Spend } from './limits';
import type { Line } from './source';
import { actionOf, VERB } from './verbs';
import {
  FILES_LABELS,
  FILES_QUALIFIERS,
  LOOSE_DEPENDENCY_LABELS,
  REMARK_LABELS,
  STRICT_DEPENDENCY_LABELS,
} from './vocabulary';
import { wholeWord } from './words';

const FILES_WORD = new RegExp(wholeWord(FILES_LABELS));
const LABEL_WORD = new RegExp(
  `${wholeWord([...FILES_LABELS, ...FILES_QUALIFIERS])}|${VERB}|[\\s/&,]`,
  'g',
);
const OTHER_LABELS = new Set([
  ...REMARK_LABELS,
  ...STRICT_DEPENDENCY_LABELS,
  ...LOOSE_DEPENDENCY_LABELS,
]);
const TITLE = /^(?:#{1,6} +\W{0,4}|\*\*)([^*:：`]{1,40})(?:\*\*)?$/;

const isFilesLabel = (label: string) =>
  FILES_WORD.test(label) && label.replace(/[(（].{2,}/, '').replace(LABEL_WORD, '') === '';

/** Every Files list among a task's lines. */
export function readFiles(lines: Line[], spend: Spend): Pick<Task, 'files' | 'filesList'> {
  const files: FileEntry[] = [];
  let filesList: Span | undefined;
  for (let index = 0, line; (line = lines[index]); index++) {
    const field = filesField(line);
    if (!field) continue;
    const action = actionOf(field.label);
    const inline = readFileEntry(field.value, field.valueStart, undefined, spend).map((entry) =>
      entry.action === 'write' && action ? { ...entry, action } : entry,
    );
    const list = inline.length > 0 && BULLET.test(line.text) ? [] : listUnder(lines, index);
    const entries = [...inline, ...readList(list, action, spend)];
    const none =
      saysNone(field.value) || list.some(({ text }) => saysNone(text.replace(BULLET, '')));
    if (entries.length === 0 && !none) continue;
    for (const entry of entries) files.push(entry);
    filesList ??= { start: line.start, end: (list.at(-1) ?? line).end };
    index += list.length;
  }
  return { files, filesList };
}

function filesField(line: Line): Pick<Field, 'label' | 'value' | 'valueStart'> | undefined {
  const title = TITLE.exec(line.text)?.[1];
  const fields = title
    ? [{ label: labelText(title), value: '', valueStart: line.end }]
    : fieldsOf(line);
  return fields.find(({ label }) => isFilesLabel(label));
}

function readList(list: Line[], given: FileAction | undefined, spend: Spend): FileEntry[] {
  let parent: { indent: number; action: FileAction | undefined; hasPaths: boolean } | undefined;
  return list.flatMap((line) => {
    const bullet = BULLET.exec(line.text)?.[0] ?? '';
    const above = parent && line.indent > parent.indent ? parent : undefined;
    const [first] = fieldsOf(line);
    const field =
      first?.start === line.start + bullet.length && !/\w\.\w/.test(first.label)
        ? first
        : undefined;
    if (field && OTHER_LABELS.has(field.label)) return [];
    const own = field && actionOf(field.label);
    // What is nested under a path describes the change, unless it has a verb of its own.
    if (above?.hasPaths && bullet && !own) return [];
    const action = own ?? above?.action ?? given;
    const start = field?.valueStart ?? line.start + bullet.length;
    const entries = readFileEntry(line.text.slice(start - line.start), start, action, spend);
    if (!above)
      parent = {
        indent: line.indent,
        action: entries.at(-1)?.action ?? action,
        hasPaths: entries.length > 0,
      };
    return entries;
  });
}
