import { posix } from 'node:path';
import type { Span } from '../../base/text';
import type { FileEntry, Task } from '../plan';
import { readFiles } from './files/listed-files';
import { namedPaths } from './files/named-paths';
import type { Spend } from './limits';
import type { Document } from './markdown/document';
import { BULLET } from './markdown/fields';
import { within, type Line } from './markdown/lines';
import { stepsIn } from './markdown/steps';
import { dependenciesInSentence, readAnnotations } from './references/annotations';
import type { Surroundings } from './references/surroundings';

export type Contents = Pick<Task, 'files' | 'filesList' | 'annotations' | 'steps'>;

/** What the lines of one task say. The first is its heading. */
export function taskContents(
  document: Document,
  lines: Line[],
  plan: Surroundings,
  spend: Spend,
): Contents {
  const rest = lines.slice(1);
  const { files, filesList } = readFiles(document, rest, spend);
  const annotations = readAnnotations(rest, plan, spend);
  const isPartial = filesList && isInStep(filesList, rest);
  return {
    files: isPartial ? withNamed(files, without(annotations, rest), spend) : files,
    filesList,
    annotations,
    steps: stepsIn(lines),
  };
}

/** A path in a dependency's comment is another task's. */
function without(annotations: Task['annotations'], lines: Line[]): Line[] {
  const ends = annotations.map(({ span }) => ({ start: span.end - 1, end: span.end }));
  return lines.filter((line) => within(ends, line).length === 0);
}

/** "File: a.test.ts", nested in a numbered step, does not speak for the other steps. */
function isInStep(list: Span, lines: Line[]): boolean {
  const at = lines.findIndex(({ start }) => start === list.start);
  const indent = lines[at]?.indent ?? 0;
  const holder = lines.slice(0, at).findLast((line) => line.indent < indent);
  return /^\d+[.)] /.test(holder?.text ?? '');
}

/** The listed files, and those others that the text names. */
function withNamed(listed: FileEntry[], lines: Line[], spend: Spend): FileEntry[] {
  const known = new Set(listed.map(({ path }) => posix.basename(path)));
  const named = namedPaths(lines, spend);
  return [...listed, ...named.filter(({ path }) => !known.has(posix.basename(path)))];
}

/** A checklist's task names its files, and often its dependencies, in its own sentence. */
export function checklistContents(
  document: Document,
  lines: Line[],
  plan: Surroundings,
  spend: Spend,
): Contents {
  const { files, filesList, annotations, steps } = taskContents(document, lines, plan, spend);
  const [first] = lines;
  if (!first) return { files, filesList, annotations, steps };
  const told = without(annotations, lines);
  // A checklist that follows the last task is the phase's, not that task's.
  const own = lines.filter((line) => line === first || line.indent > first.indent);
  const sentences = told.filter((line) => line === first || /^[-*+] depends on /i.test(line.text));
  return {
    files: filesList ? files : namedPaths(told, spend),
    filesList,
    annotations: [
      ...annotations,
      ...sentences.flatMap((line) => dependenciesInSentence(line, plan, spend)),
    ],
    steps: BULLET.test(first.text) ? stepsIn(own) : steps,
  };
}
