import type { PlanContext } from '../graph';
import type { Plan } from '../plan';
import { needsInDoubt } from './doubt';
import type { Evidence, Subject } from './evidence';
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
const BY_POSITION = [wrapUp, setUp, phases, unknownFiles];

/** For each task, in written order, the earlier tasks that it needs and why. */
export type Needs = Map<Subject, Map<Subject, Evidence>>;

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
  const unlinked = subjects.filter((subject) => needs.get(subject)?.size === 0);
  for (const signal of BY_POSITION) record(signal(subjects, plan));
  for (const subject of unlinked) {
    const previous = subjects[subject.index - 1];
    if (!previous) continue;
    record(needsInDoubt(subject, previous, needs.get(previous)?.keys() ?? []));
  }
  return needs;
}

/** Only the evidence that the text proves. */
export function provenNeeds(plan: Plan, context: PlanContext): Evidence[] {
  const subjects = subjectsOf(plan, context);
  return [imports, consumes, fileMentions, taskMentions]
    .flatMap((signal) => [...signal(subjects, plan)])
    .filter(({ proof }) => proof !== undefined);
}
