import type { PlanContext } from '../graph/graph';
import type { Plan } from '../plan';
import { isInDoubt, needsAtNoCost, needsInDoubt } from './doubt';
import type { Evidence, Needs, Subject } from './evidence';
import { consumes } from './signals/consumes';
import { fileMentions } from './signals/file-mentions';
import { imports } from './signals/imports';
import { phases } from './signals/phases';
import { setUp } from './signals/set-up';
import { sharedFiles } from './signals/shared-files';
import { symbols } from './signals/symbols';
import { taskMentions } from './signals/task-mentions';
import { testedFiles } from './signals/tested-files';
import { unknownFiles } from './signals/unknown-files';
import { wiring } from './signals/wiring';
import { wrapUp } from './signals/wrap-up';
import { subjectsOf } from './subjects';

// The most telling come first, since an edge shows the first reason found for it.
const BY_CONTENT = [
  imports,
  consumes,
  sharedFiles,
  symbols,
  testedFiles,
  fileMentions,
  taskMentions,
];

export function inferNeeds(plan: Plan, context: PlanContext): Needs {
  const subjects = subjectsOf(plan, context);
  const needs: Needs = new Map(subjects.map((subject) => [subject, new Map<Subject, Evidence>()]));
  const record = (found: Iterable<Evidence>) => {
    for (const evidence of found) {
      const own = needs.get(evidence.subject);
      if (!own?.has(evidence.need)) own?.set(evidence.need, evidence);
    }
  };
  for (const signal of BY_CONTENT) record(signal(subjects, plan));
  const linked = new Set(subjects.filter((subject) => needs.get(subject)?.size));
  for (const signal of [wrapUp, setUp, wiring, phases(linked), unknownFiles])
    record(signal(subjects, plan));
  for (const subject of subjects) {
    const previous = subjects[subject.index - 1];
    if (previous && isInDoubt(subject, linked.has(subject))) {
      record(needsInDoubt(subject, previous, needs));
    }
  }
  record(needsAtNoCost(subjects, needs));
  return needs;
}

/** Only the evidence that the text proves. */
export function provenNeeds(plan: Plan, context: PlanContext): Evidence[] {
  const subjects = subjectsOf(plan, context);
  return [imports, consumes, fileMentions, taskMentions]
    .flatMap((signal) => [...signal(subjects, plan)])
    .filter(({ proof }) => proof !== undefined);
}
