import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { slice, type Span } from '../../base/text';
import { taskLabel } from '../../base/words';
import type { Config } from '../config/config.generated';
import { addDependency } from '../graph/edits';
import type { Analysis, PlanContext } from '../graph/graph';
import { ancestryOf, needsFirst } from '../graph/order';
import type { Plan, Task } from '../plan';
import { Checkout } from './checkout';
import { isInDoubt, needsAtNoCost, needsInDoubt } from './doubt';
import {
  isForPerson,
  subjectsOf,
  type Evidence,
  type Needs,
  type Proof,
  type Sources,
  type Subject,
} from './evidence';
import { consumes, imports, removals, symbols } from './signals/code';
import { fileMentions, sharedFiles, testedFiles, unknownFiles } from './signals/files';
import { installs } from './signals/installs';
import { judgesOtherWork, phases, setUp, wiring, wrapUp } from './signals/position';
import { routes } from './signals/routes';
import { migrations, schema } from './signals/schema';
import { taskMentions } from './signals/task-mentions';

// The strongest signals come first, since an edge shows the first reason found for it.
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
  migrations,
];

// These signals use a task's position in the plan, and the links that the signals above have found.
const BY_POSITION = [wrapUp, setUp, wiring, phases, unknownFiles];

function sourcesOf(plan: Plan, { files }: PlanContext): Sources {
  return { plan, checkout: new Checkout(plan.tasks, files), links: new Map() };
}

/** Whether a missed dependency costs only a repair: `verify` notices it, and the agent fixes it. */
export const repairsMisses = ({ planloom }: Config) => Boolean(planloom.repair && planloom.verify);

/** For each task, the earlier tasks that it should wait for. */
export function inferNeeds(plan: Plan, context: PlanContext): Needs {
  const [subjects, sources] = [subjectsOf(plan, context), sourcesOf(plan, context)];
  const needs: Needs = new Map(subjects.map((subject) => [subject, new Map<Subject, Evidence>()]));
  // When a missed dependency can be repaired, guessed edges are dropped. They are kept if `verify`
  // could not notice that the task ran too early, or if the dependency is a manual task.
  const repairable = new Set(
    repairsMisses(context.config)
      ? subjects.filter((subject) => !judgesOtherWork(subject, subjects.length))
      : [],
  );
  const isDropped = ({ isGuess, subject, need }: Evidence) =>
    isGuess && repairable.has(subject) && !isForPerson(need);
  const record = (found: Iterable<Evidence>) => {
    for (const evidence of found) {
      const own = needs.get(evidence.subject);
      if (isDropped(evidence)) continue;
      if (!own?.has(evidence.need)) own?.set(evidence.need, evidence);
    }
  };
  for (const signal of BY_CONTENT) record(signal(subjects, sources));
  for (const [subject, own] of needs) sources.links.set(subject, [...own.keys()]);
  for (const signal of BY_POSITION) record(signal(subjects, sources));
  for (const subject of subjects) {
    const previous = subjects[subject.index - 1];
    if (previous && isInDoubt(subject, sources.links))
      record(needsInDoubt(subject, previous, needs));
  }
  record(needsAtNoCost(subjects, needs));
  return needs;
}

/** Returns only the dependencies that have a `Proof` in the plan's text. */
export function provenNeeds(plan: Plan, context: PlanContext): Evidence[] {
  const [subjects, sources] = [subjectsOf(plan, context), sourcesOf(plan, context)];
  return [imports, consumes, installs, fileMentions, taskMentions]
    .flatMap((signal) => [...signal(subjects, sources)])
    .filter(({ proof }) => proof !== undefined);
}

/** Warns where a task would run beside one whose output it provably uses. */
export function hiddenDependencies({ plan, graph }: Analysis, context: PlanContext): Diagnostic[] {
  const pending = graph.tasks.filter(({ done }) => !done);
  const needs = new Map(pending.map((task) => [task.id, task.needs.map(({ id }) => id)]));
  const needsOf = (id: string) => needs.get(id) ?? [];
  const ancestry = ancestryOf(needsFirst([...needs.keys()], needsOf), needsOf);

  const unordered = provenNeeds(plan, context).filter(({ subject, need }) => {
    const [a, b] = [subject.task.id, need.task.id];
    return needs.has(a) && needs.has(b) && !ancestry.follows(a, b) && !ancestry.follows(b, a);
  });
  // The latest dependency comes first, since waiting for it may imply the earlier ones.
  unordered.sort((a, b) => a.subject.index - b.subject.index || b.need.index - a.need.index);
  const reported = new Map<string, string[]>();
  return unordered.flatMap((evidence) => {
    const [id, need] = [evidence.subject.task.id, evidence.need.task.id];
    const others = reported.get(id) ?? [];
    const covered = others.some((other) => other === need || ancestry.follows(other, need));
    if (covered || others.length >= MOST_FOR_A_TASK) return [];
    reported.set(id, [...others, need]);
    return warningFor(evidence, plan);
  });
}

/** Keeps "After Tasks 1-900" from flooding the editor. The rest appear once these are fixed. */
const MOST_FOR_A_TASK = 10;

function warningFor({ subject, need, reason, proof }: Evidence, plan: Plan): Diagnostic {
  const [label, needLabel] = [taskLabel(subject.task.id), taskLabel(need.task.id)];
  const claim =
    proof?.claim ?? (reason.includes('`') ? `${reason.replaceAll('`', '')} from` : 'builds on');
  const message = `${label} ${claim} ${needLabel}, but would run beside it. Add ${needLabel} to its depends_on.`;
  const title = `Make ${label} depend on ${needLabel}`;
  return diagnostic('hidden-dependency', spanOf(proof, subject.task, plan.text), message, {
    related: [{ span: need.task.heading, message: `${needLabel}: ${need.task.name}` }],
    fixes: () => [{ title, edits: addDependency(plan, subject.task.id, need.task.id) }],
  });
}

function spanOf(proof: Proof | undefined, { body, heading }: Task, text: string): Span {
  if (!proof) return heading;
  const { words, after = '' } = proof;
  const section = slice(text, body);
  const lead = section.includes(after + words) ? after + words : after;
  const offset = section.indexOf(words, section.indexOf(lead) + after.length);
  const start = body.start + offset;
  return offset === -1 ? heading : { start, end: start + words.length };
}
