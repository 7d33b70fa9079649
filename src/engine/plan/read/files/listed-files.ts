import type { Span } from '../../../base/text';
import type { FileAction, FileEntry, Task } from '../../plan';
import type { Spend } from '../limits';
import type { Document } from '../markdown/document';
import { BULLET, fieldsOf, labelsOf, listUnder, saysNoFiles } from '../markdown/fields';
import { lineEnd, linesOf, lineStart, within, type Field, type Line } from '../markdown/lines';
import {
  FILES_LABELS,
  FILES_QUALIFIERS,
  LOOSE_DEPENDENCY_LABELS,
  REMARK_LABELS,
  STRICT_DEPENDENCY_LABELS,
  wholeWord,
} from '../vocabulary';
import { actionOf, isVerb, readFileEntry, VERB } from './file-entry';
import { isSurelyPath, looksLikePath } from './path-shape';

/** Reads a fence directly under `label` in which every line starts with a path, perhaps indented under its folder. */
function pathsFencedUnder(
  { source, fences }: Document,
  label: Line,
  given: FileAction | undefined,
  spend: Spend,
) {
  const [fence] = within(fences, { start: label.end, end: label.end + 40 });
  const isNext = fence?.close && source.slice(label.end, fence.start).trim() === '';
  if (!isNext || !/^(?:te?xt|plain(?:text)?)?$/.test(fence.open.info)) return undefined;
  const from = lineEnd(source, fence.start);
  const lines = linesOf(source.slice(from, lineStart(source, fence.end)));
  if (lines.length === 0 || !lines.every(({ text }) => isSurelyPath(text.replace(/ .*/, ''))))
    return undefined;
  let folders: { indent: number; name: string }[] = [];
  const entries = lines.flatMap(({ text, start, indent }, index) => {
    folders = folders.filter((folder) => folder.indent < indent);
    const [home, name] = [folders.map((folder) => folder.name).join(''), text.replace(/ .*/, '')];
    const holdsMore = name.endsWith('/') && (lines[index + 1]?.indent ?? 0) > indent;
    if (holdsMore) folders.push({ indent, name });
    const own = holdsMore ? [] : readFileEntry(text, from + start, given, spend);
    return own.map((entry) => ({ ...entry, path: home + entry.path }));
  });
  return { entries, end: fence.end };
}

const OTHER_LABELS = new Set([
  ...REMARK_LABELS,
  ...STRICT_DEPENDENCY_LABELS,
  ...LOOSE_DEPENDENCY_LABELS,
]);

/** The bullets, lines or table rows under a Files label. `given` is the label's own verb. */
function readList(list: Line[], given: FileAction | undefined, spend: Spend): FileEntry[] {
  let parent: { indent: number; action: FileAction | undefined; hasPaths: boolean } | undefined;
  return list.flatMap((line) => {
    if (line.text.startsWith('|')) return readRow(line, given, spend);
    const bullet = BULLET.exec(line.text)?.[0] ?? '';
    const above = parent && bullet && line.indent > parent.indent ? parent : undefined;
    const [first] = fieldsOf(line);
    const field =
      first?.start === line.start + bullet.length && !/\w[./]\w+\.\w|^\S+\.\w+$/.test(first.label)
        ? first
        : undefined;
    if (field && OTHER_LABELS.has(field.label)) return [];
    const own = field && actionOf(field.label);
    // What is nested under a path describes the change, unless it has a verb of its own.
    if (above?.hasPaths && !own) return [];
    const action = own ?? above?.action ?? given;
    const start = field?.valueStart ?? line.start + bullet.length;
    const entries = readFileEntry(line.text.slice(start - line.start), start, action, spend);
    if (!above)
      parent = {
        indent: line.indent,
        action: entries.at(-1)?.action ?? action,
        hasPaths: entries.length > 0,
      };
    // A line such as "Create:" heads the bullets after it, though they are not indented.
    if (!bullet && field?.value === '') parent = { indent: -1, action, hasPaths: false };
    return entries;
  });
}

/** The first cell that holds a path, with the verb of any cell that is only a verb. */
function readRow({ text, start }: Line, given: FileAction | undefined, spend: Spend): FileEntry[] {
  const cells = [...text.matchAll(/[^|]+/g)];
  const verbs = cells.filter(([cell]) => /^[\s*]*[\p{L}-]+[\s*]*$/u.test(cell));
  const action = actionOf(verbs.join(' ')) ?? given;
  for (const cell of cells) {
    const entries = readFileEntry(cell[0], start + cell.index, action, spend);
    if (entries.length > 0) return entries;
  }
  return [];
}

type Files = Pick<Task, 'files' | 'filesList'>;

const FILES_WORD = new RegExp(wholeWord(FILES_LABELS));
const LABEL_WORD = new RegExp(
  `${wholeWord([...FILES_LABELS, ...FILES_QUALIFIERS])}|${VERB}|[\\s/&,]`,
  'g',
);

const withoutRemark = (label: string) => label.replace(/[(（](?:\d|.{3,}).*/, '');
const isFilesLabel = (label: string) =>
  FILES_WORD.test(label) && withoutRemark(label).replace(LABEL_WORD, '') === '';

/** Every Files list among a task's lines; failing that, lines such as "Create: `a.ts`". */
export function readFiles(document: Document, lines: Line[], spend: Spend): Files {
  const listed = readLists(document, lines, isFilesLabel, spend);
  if (listed.filesList) return listed;
  const isChange = (label: string) => isVerb(label, 'create', 'modify', 'delete');
  const bare = readLists(document, lines, isChange, spend);
  const files = bare.files.filter(({ path }) => looksLikePath(path) && !path.startsWith('/'));
  return files.length > 0 ? { ...bare, files } : listed;
}

function readLists(
  document: Document,
  lines: Line[],
  startsList: (label: string) => boolean,
  spend: Spend,
): Files {
  const files: FileEntry[] = [];
  let filesList: Span | undefined;
  for (let index = 0, line; (line = lines[index]); index++) {
    const labels = labelsOf(line);
    const at = labels.findIndex(({ label }) => startsList(label));
    const label = labels[at];
    if (!label || isReported(lines, index, label)) continue;
    const inline = labels
      .slice(at)
      .filter((other) => other === label || isVerb(other.label) || isFilesLabel(other.label))
      .flatMap((each) => readInline(each, spend));
    const given = actionOf(withoutRemark(label.label));
    const fenced = label.value === '' ? pathsFencedUnder(document, line, given, spend) : undefined;
    const list = fenced ? [] : listAfter(lines, index, label.value !== '');
    const entries = [...inline, ...(fenced?.entries ?? readList(list, given, spend))];
    const none = [label.value, ...list.map(({ text }) => text.replace(BULLET, ''))].some(
      saysNoFiles,
    );
    if (entries.length === 0 && !none) continue;
    for (const entry of entries) files.push(entry);
    filesList ??= { start: line.start, end: (fenced ?? list.at(-1) ?? line).end };
    index += list.length;
  }
  return { files, filesList };
}

/**
 * Whether a bullet such as "- Files modified: a.ts" is a template for a report that a step asks
 * for, and not a Files list.
 */
function isReported(lines: Line[], index: number, { label }: Field): boolean {
  if (!/^files \w+ed$/.test(label) || !/^[-*+] +\p{L}/u.test(lines[index]?.text ?? ''))
    return false;
  let above = index;
  while (above > index - 20 && BULLET.test(lines[above]?.text ?? '')) above--;
  return /^\p{L}\S*(?: \S+){3,}:$/u.test(lines[above]?.text ?? '');
}

function readInline({ label, value, valueStart }: Field, spend: Spend): FileEntry[] {
  const action = actionOf(withoutRemark(label));
  const entries = readFileEntry(value, valueStart, undefined, spend);
  return entries.map((entry) =>
    entry.action === 'write' && action ? { ...entry, action } : entry,
  );
}

/**
 * Returns the list under a Files label. If the label has paths on its own line, the list counts
 * only if it starts with a verb or a path.
 */
function listAfter(lines: Line[], index: number, hasValue: boolean): Line[] {
  const hasVerb = (line: Line) => isVerb(fieldsOf(line)[0]?.label ?? '');
  if (!hasValue) return listUnder(lines, index, (line) => /^[|`]/.test(line.text) || hasVerb(line));
  const [next] = listUnder(lines.slice(index, index + 2), 0);
  const isStep = next && /^\d/.test(next.text);
  return next && ((hasVerb(next) && !isStep) || /^\S+ +`[^`\s]+\.\w+`/.test(next.text))
    ? listUnder(lines, index)
    : [];
}
