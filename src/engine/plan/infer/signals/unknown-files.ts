import type { Signal, Subject } from '../evidence';

/** A task that names no file could change any, so nothing may run beside it. */
export const unknownFiles: Signal = function* (subjects) {
  let barrier: Subject | undefined;
  for (const subject of subjects) {
    const unknown = subject.writes.length === 0 && !subject.listsFiles;
    const needs = unknown ? subjects.slice(barrier?.index ?? 0, subject.index) : [barrier];
    for (const need of needs)
      if (need) yield { subject, need, reason: 'order kept: files unknown' };
    if (unknown) barrier = subject;
  }
};
