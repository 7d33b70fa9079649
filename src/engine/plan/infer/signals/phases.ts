import type { Signal, Subject } from '../evidence';
import { onlyTests, showsCode } from '../subjects';

/** Sections with these names are meant to run side by side. */
const TRACK = /\b(track|(work)?stream|stream)\b/i;
/** Past this, a line for each task of the phase before would be unreadable. */
const WIDEST = 20;

/** Task 2.1 is in phase 2, whatever heading stands above it. */
function phaseOf({ task: { id, phase } }: Subject) {
  if (phase && TRACK.test(phase.value)) return TRACK;
  return /^\w+(?=\.)/.exec(id)?.[0] ?? phase?.span.start;
}

/**
 * A task waits for the whole of the phase before its own, unless it is `linked` to earlier tasks
 * and is a test or shows its code: then what it needs is known.
 */
export const phases = (linked: Set<Subject>): Signal =>
  function* (subjects) {
    let [before, current] = [[] as Subject[], [] as Subject[]];
    for (const subject of subjects) {
      if (current[0] && phaseOf(current[0]) !== phaseOf(subject)) {
        // Nothing builds on a test.
        const work = current.filter((task) => !onlyTests(task));
        [before, current] = [work.length > 0 ? work : current, []];
      }
      current.push(subject);
      if (linked.has(subject) && (showsCode(subject) || onlyTests(subject))) continue;
      for (const need of before) yield { subject, need, reason: 'is in a later phase' };
      if (before.length > WIDEST) before = [subject];
    }
  };
