import { posix } from 'node:path';
import type { Evidence, Subject } from './evidence';
import { remembered } from './scan';

const NOT_SOURCE = /^(|(ba|z)?sh|shell|console|powershell|te?xt|markdown|md|diff)$/;

/** In characters: about two paragraphs. */
const DETAILED = 800;

/** Code or a detailed text would show what the task uses. A line or two may leave it out. */
const saysEnough = ({ task, scan, listsFiles }: Subject) =>
  task.codeBlocks.some(({ language }) => !NOT_SOURCE.test(language)) ||
  (listsFiles && scan.prose.length + scan.code.length > DETAILED);

const wordsIn = remembered(
  ({ name }) =>
    new Set(name.toLowerCase().match(/(?!(?:and|the|for|with)\b)(?<!\p{L})\p{L}{3,}/gu)),
);

const foldersOf = ({ writes }: Subject) => new Set(writes.map((path) => posix.dirname(path)));

const common = (a: Set<string>, b: Set<string>) => [...a].filter((item) => b.has(item)).length;

/** Two of a series, such as one handler after another. */
const areAlike = (a: Subject, b: Subject) =>
  common(wordsIn(a.scan), wordsIn(b.scan)) >= 2 || common(foldersOf(a), foldersOf(b)) >= 1;

/**
 * What a task needs when it says too little to tell: the task before it or, if the two are alike,
 * whatever that one needs.
 */
export function needsInDoubt(
  subject: Subject,
  previous: Subject,
  previousNeeds: Iterable<Subject>,
): Evidence[] {
  if (saysEnough(subject)) return [];
  if (!areAlike(subject, previous)) {
    return [{ subject, need: previous, reason: 'order kept: too little to go on' }];
  }
  return Array.from(previousNeeds, (need) => ({ subject, need, reason: 'like the task above' }));
}
