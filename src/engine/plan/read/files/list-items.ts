import type { FileAction, FileEntry } from '../../plan';
import type { Spend } from '../limits';
import { BULLET, fieldsOf } from '../markdown/fields';
import type { Line } from '../markdown/lines';
import { LOOSE_DEPENDENCY_LABELS, REMARK_LABELS, STRICT_DEPENDENCY_LABELS } from '../vocabulary';
import { readFileEntry } from './file-entry';
import { actionOf } from './verbs';

const OTHER_LABELS = new Set([
  ...REMARK_LABELS,
  ...STRICT_DEPENDENCY_LABELS,
  ...LOOSE_DEPENDENCY_LABELS,
]);

/** The bullets, lines or table rows under a Files label. `given` is the label's own verb. */
export function readList(list: Line[], given: FileAction | undefined, spend: Spend): FileEntry[] {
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
