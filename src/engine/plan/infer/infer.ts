import type { PlanContext } from '../graph/graph';
import type { Plan } from '../plan';
import { Checkout } from './checkout';
import { isInDoubt, needsAtNoCost, needsInDoubt } from './doubt';
import type { Evidence, Links, Needs, Subject } from './evidence';
import { consumes } from './signals/consumes';
import { declarations } from './signals/declarations';
import { fileMentions, topics } from './signals/file-mentions';
import { existingImports, imports } from './signals/imports';
import { installs } from './signals/installs';
import { phases } from './signals/phases';
import { removals } from './signals/removals';
import { routes } from './signals/routes';
import { migrations, schema } from './signals/schema';
import { setUp } from './signals/set-up';
import { folders, sharedFiles } from './signals/shared-files';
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
  installs,
  schema,
  routes,
  removals,
  symbols,
  testedFiles,
  fileMentions,
  taskMentions,
  topics,
  migrations,
  folders,
];

export function inferNeeds(plan: Plan, context: PlanContext): Needs {
  const subjects = subjectsOf(plan, context);
  const checkout = new Checkout(plan.tasks, context.files);
  const needs: Needs = new Map(subjects.map((subject) => [subject, new Map<Subject, Evidence>()]));
  const record = (found: Iterable<Evidence>) => {
    for (const evidence of found) {
      const own = needs.get(evidence.subject);
      if (!own?.has(evidence.need)) own?.set(evidence.need, evidence);
    }
  };
  for (const signal of BY_CONTENT) record(signal(subjects, plan, checkout));
  const links: Links = new Map([...needs].map(([subject, own]) => [subject, [...own.keys()]]));
  for (const signal of [
    existingImports,
    wrapUp(links),
    setUp,
    wiring,
    phases(links),
    unknownFiles,
    declarations(links),
  ])
    record(signal(subjects, plan, checkout));
  for (const subject of subjects) {
    const previous = subjects[subject.index - 1];
    if (previous && isInDoubt(subject, links)) record(needsInDoubt(subject, previous, needs));
  }
  record(needsAtNoCost(subjects, needs));
  return needs;
}

/** Only the evidence that the text proves. */
export function provenNeeds(plan: Plan, context: PlanContext): Evidence[] {
  const subjects = subjectsOf(plan, context);
  const checkout = new Checkout(plan.tasks, context.files);
  return [imports, consumes, installs, fileMentions, taskMentions]
    .flatMap((signal) => [...signal(subjects, plan, checkout)])
    .filter(({ proof }) => proof !== undefined);
}
