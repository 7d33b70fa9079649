import type { Span } from '../../../base/text';
import type { FileEntry, Task } from '../../plan';
import type { Spend } from '../limits';
import type { Document } from '../markdown/document';
import { BULLET, fieldsOf, labelsOf, listUnder } from '../markdown/fields';
import type { Field, Line } from '../markdown/lines';
import { saysNoFiles } from '../none';
import { wholeWord } from '../patterns';
import { FILES_LABELS, FILES_QUALIFIERS } from '../vocabulary';
import { pathsFencedUnder } from './fenced-lists';
import { readFileEntry } from './file-entry';
import { readList } from './list-items';
import { looksLikePath } from './path-shape';
import { actionOf, isVerb, VERB } from './verbs';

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
  const bare = readLists(
    document,
    lines,
    (label) => isVerb(label, 'create', 'modify', 'delete'),
    spend,
  );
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
    const fenced = label.value === '' ? pathsFencedUnder(document, line) : undefined;
    const list = fenced ? [] : listAfter(lines, index, label.value !== '');
    const entries = [
      ...inline,
      ...readList(fenced?.lines ?? list, actionOf(withoutRemark(label.label)), spend),
    ];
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

/** "- Files modified: a.ts", in the list that a step's sentence opens, is a report to be written. */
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

/** Under a label that has its paths beside it, a list is about something else unless its bullets have verbs. */
function listAfter(lines: Line[], index: number, hasValue: boolean): Line[] {
  const hasVerb = (line: Line) => isVerb(fieldsOf(line)[0]?.label ?? '');
  if (!hasValue) return listUnder(lines, index, (line) => /^[|`]/.test(line.text) || hasVerb(line));
  const [next] = listUnder(lines.slice(index, index + 2), 0);
  const isStep = next && /^\d/.test(next.text);
  return next && ((hasVerb(next) && !isStep) || /^\S+ +`[^`\s]+\.\w+`/.test(next.text))
    ? listUnder(lines, index)
    : [];
}
