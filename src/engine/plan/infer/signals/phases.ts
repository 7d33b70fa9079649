import { isLinked, type Links, type Signal, type Subject } from '../evidence';
import { onlyTests, showsCode } from '../subjects';

/** Sections with these names are meant to run side by side. */
const TRACK = /\b(track|(work)?stream|stream)\b/i;
/** Past this, a line for each task of the phase before would be unreadable. */
const WIDEST = 20;

const DECLARATIONS =
  /(^|[/._-])(types?|models?|domain|schemas?|config|entities|migrations?|constants)[/._-]/i;

/** Other code builds on types, schemas and settings, which seldom build on it. */
const onlyDeclares = ({ listsFiles, writes }: Subject) =>
  listsFiles && writes.length > 0 && writes.every((path) => DECLARATIONS.test(path));

/** Task 2.1 is in phase 2, whatever heading stands above it. */
function phaseOf({ task: { id, phase } }: Subject) {
  if (phase && TRACK.test(phase.value)) return TRACK;
  return /^\w+(?=\.)/.exec(id)?.[0] ?? phase?.span.start;
}

function needsAreKnown(subject: Subject, before: Subject[], links: Links): boolean {
  if (subject.listsFiles && links.get(subject)?.some((need) => before.includes(need))) return true;
  if (isLinked(subject, links) && (showsCode(subject) || onlyTests(subject))) return true;
  return onlyDeclares(subject) && !before.some(onlyDeclares);
}

/** A task waits for the whole of the phase before its own, unless its text shows what it needs. */
export const phases = (links: Links): Signal =>
  function* (subjects) {
    let [before, current] = [[] as Subject[], [] as Subject[]];
    for (const subject of subjects) {
      if (current[0] && phaseOf(current[0]) !== phaseOf(subject)) {
        // Nothing builds on a test.
        const work = current.filter((task) => !onlyTests(task));
        [before, current] = [work.length > 0 ? work : current, []];
      }
      current.push(subject);
      if (needsAreKnown(subject, before, links)) continue;
      for (const need of before) yield { subject, need, reason: 'is in a later phase' };
      if (before.length > WIDEST) before = [subject];
    }
  };
