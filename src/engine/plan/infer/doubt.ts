import { posix } from 'node:path';
import {
  isLinked,
  showsCode,
  type Evidence,
  type Links,
  type Needs,
  type Subject,
} from './evidence';
import { cached } from '../scan';

/** A task with more characters than this, about two paragraphs, counts as detailed. */
const DETAILED = 800;
/** The most dependencies that a task gets without evidence. More would make its line unreadable. */
const MOST_GUESSES = 12;

/** Whether a task has too little detail to be confident that all of its dependencies were found. */
export const isInDoubt = (subject: Subject, links: Links) => {
  const linked = isLinked(subject, links);
  const { listsFiles, scan } = subject;
  const detailed = scan.prose.length + scan.code.length > DETAILED;
  return !showsCode(subject) && !(listsFiles && (linked || detailed));
};

const wordsIn = cached(
  ({ name }) =>
    new Set(name.toLowerCase().match(/(?!(?:and|the|for|with)\b)(?<!\p{L})\p{L}{3,}/gu)),
);

/**
 * The folders that a task writes to. Bare file names are skipped, since their folder is unknown.
 */
const foldersOf = ({ writes }: Subject) =>
  new Set(writes.filter((path) => path.includes('/')).map((path) => posix.dirname(path)));

const common = (a: Set<string>, b: Set<string>) => [...a].filter((item) => b.has(item)).length;

/** Whether two tasks look like parts of a series, such as one handler after another. */
const areAlike = (a: Subject, b: Subject) =>
  common(wordsIn(a.scan), wordsIn(b.scan)) >= 2 || common(foldersOf(a), foldersOf(b)) >= 1;

/**
 * A task with too little detail waits for the previous task or, if the two are alike, for that
 * task's dependencies.
 */
export function needsInDoubt(subject: Subject, previous: Subject, needs: Needs): Evidence[] {
  if (!areAlike(subject, previous)) {
    return [{ subject, need: previous, reason: 'order kept: too little to go on', isGuess: true }];
  }
  return [...(needs.get(previous)?.keys() ?? [])]
    .sort((a, b) => b.index - a.index)
    .slice(0, MOST_GUESSES)
    .map((need) => ({ subject, need, reason: 'like the task above', isGuess: true }));
}

/** A task that shows no code also waits for the tasks above it, as long as that adds no tier. */
export function* needsAtNoCost(subjects: Subject[], needs: Needs): Iterable<Evidence> {
  const tiers = new Map<Subject, number>();
  for (const subject of subjects.filter(({ task }) => !task.done)) {
    let tier = 1;
    for (const need of needs.get(subject)?.keys() ?? []) {
      tier = Math.max(tier, (tiers.get(need) ?? 0) + 1);
    }
    tiers.set(subject, tier);
    if (showsCode(subject)) continue;
    for (const need of subjects.slice(Math.max(0, subject.index - MOST_GUESSES), subject.index)) {
      if ((tiers.get(need) ?? tier) >= tier) continue;
      yield { subject, need, reason: 'order kept to be safe', isGuess: true };
    }
  }
}
