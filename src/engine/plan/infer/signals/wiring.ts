import type { Signal } from '../evidence';
import { onlyTests, showsCode } from '../subjects';

const WIRES =
  /\b(wire|wiring|integrate|connect|mount|orchestrat\w+|assemble|entry ?point|(hook|plug)\b.*\b(up|in|into))\b|^integration\b/i;

/** A task that joins parts together, with no code to show which, waits for all the work before it. */
export const wiring: Signal = function* (subjects) {
  let from = 0;
  for (const subject of subjects) {
    if (!WIRES.test(subject.task.name) || showsCode(subject) || onlyTests(subject)) continue;
    for (const need of subjects.slice(from, subject.index)) {
      if (!onlyTests(need)) yield { subject, need, reason: 'wires up earlier work' };
    }
    from = subject.index;
  }
};
