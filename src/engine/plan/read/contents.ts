import type { Task } from '../plan';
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
  return {
    files,
    filesList,
    annotations: readAnnotations(rest, plan, spend),
    steps: stepsIn(lines),
  };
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
  const ends = annotations.map(({ span }) => ({ start: span.end - 1, end: span.end }));
  const told = lines.filter((line) => within(ends, line).length === 0);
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
