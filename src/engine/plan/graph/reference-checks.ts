import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { byLikeness, listOf, taskLabel, tasksLabel, titleOf } from '../../base/words';
import type { Annotation, Plan, TaskReference } from '../plan';
import {
  answersTo,
  leavesOf,
  resolveReference,
  targetsNamed,
  targetsOf,
  type Target,
} from '../read/references/targets';
import { removeReference, replaceReferences } from './edits';

/** What each reference of `owner`'s annotation means, and a diagnostic where that is unclear. */
export function checkAnnotation(plan: Plan, owner: string, annotation: Annotation) {
  const diagnostics: Diagnostic[] = [];
  const written = [...groupBy(annotation.references, ({ span }) => span.start).values()];
  const targets = written.flatMap((members) => {
    const broken = members.length > 1 && brokenRange(plan, annotation, members);
    if (broken) diagnostics.push(broken);
    return (broken ? [] : members).flatMap((reference) => {
      const remove = () => removeReference(plan.text, annotation, reference);
      const target = checkReference(plan, reference, diagnostics, { owner, remove, annotation });
      return target ? { reference, target } : [];
    });
  });
  return { targets, diagnostics };
}

/** One error for a range such as `1-90`, however many of its tasks are missing. */
function brokenRange(plan: Plan, annotation: Annotation, members: TaskReference[]) {
  const missing = members.filter((member) => resolveReference(plan, member).length === 0);
  const [first] = missing;
  if (!first) return undefined;
  const fixes = () => {
    const above = members
      .flatMap((member) => resolveReference(plan, member).slice(0, 1))
      .filter(({ body }) => body.end <= annotation.span.start)
      .map(({ id }) => id);
    const title = above.length > 0 ? `Change to ${tasksLabel(above)}` : 'Remove the range';
    return [{ title, edits: replaceReferences(plan.text, annotation, first.span, above) }];
  };
  const message = `This range holds ${tasksLabel(missing.map(({ id = '' }) => id))}, which this plan does not have. Correct its ends.`;
  return diagnostic('unknown-task', first.span, message, { fixes });
}

const pointTo = (target: Target) => ({ span: target.heading, message: titleOf(target) });

function changeTo({ idSpan, span }: TaskReference, target: Target): Fix {
  const edit = idSpan ? { span: idSpan, text: target.id } : { span, text: taskLabel(target.id) };
  return { title: `Change to ${titleOf(target)}`, edits: [edit] };
}

function checkReference(
  plan: Plan,
  reference: TaskReference,
  diagnostics: Diagnostic[],
  {
    owner,
    remove,
    annotation,
  }: { owner: string; remove: () => Fix['edits']; annotation: Annotation },
): Target | undefined {
  const { id, name, span } = reference;
  const written = id === undefined ? `"${name}"` : taskLabel(id);
  const matches = resolveReference(plan, reference);
  const others = matches.filter((match) => match.id !== owner);
  const [target, ...rest] = id === undefined && others.length > 0 ? others : matches;
  // Changing a reference to one of these would name that task twice.
  const listed = () =>
    [annotation, ...(plan.tasks.find((task) => task.id === owner)?.annotations ?? [])]
      .flatMap(({ references }) => references)
      .map((other) => resolveReference(plan, other))
      .flatMap((found) => (found.length === 1 ? found : []));

  if (!target) {
    const fixes = () => [
      ...nearestTargets(plan, reference, owner, listed()).map((near) => changeTo(reference, near)),
      { title: `Remove ${written}`, edits: remove() },
    ];
    const subject = id === undefined ? `No task is named ${written}` : `There is no ${written}`;
    const message = `${subject} in this plan. Refer to an existing task, or remove the reference.`;
    diagnostics.push(diagnostic('unknown-task', span, message, { fixes }));
    return undefined;
  }
  if (rest.length > 0) {
    const shown = [target, ...rest.slice(0, 4)];
    const message =
      id === undefined
        ? `${written} matches ${listOf([target, ...rest].map((t) => taskLabel(t.id)))}. Refer to one by its id.`
        : `${rest.length + 1} tasks have the id ${id}. Renumber them, then check which is meant here.`;
    const fixes = () =>
      id === undefined
        ? shown.filter((t) => !listed().includes(t)).map((t) => changeTo(reference, t))
        : [];
    diagnostics.push(
      diagnostic('ambiguous-task', span, message, { related: shown.map(pointTo), fixes }),
    );
    return undefined;
  }
  if (id !== undefined && name !== undefined && !answersTo(target, name)) {
    const [named, ...more] = targetsNamed(plan, name);
    if (named && more.length === 0 && named !== target && named.id !== owner) {
      diagnostics.push(nameMismatch(reference, target, named));
    }
  }
  return target;
}

function nameMismatch(reference: TaskReference, target: Target, named: Target): Diagnostic {
  const message = `${taskLabel(target.id)} is "${target.name}", but "${reference.name}" is ${taskLabel(named.id)}. The id counts; correct the one that is wrong.`;
  const keepId = { span: reference.span, text: taskLabel(target.id) };
  return diagnostic('name-mismatch', reference.span, message, {
    related: [target, named].map(pointTo),
    fixes: () => [
      changeTo(reference, named),
      { title: `Keep ${titleOf(target)}`, edits: [keepId] },
    ],
  });
}

function nearestTargets(
  plan: Plan,
  { id, name }: TaskReference,
  owner: string,
  listed: Target[],
): Target[] {
  const others = (targets: Target[]) =>
    targets.filter((t) => !leavesOf(t).includes(owner) && !listed.includes(t));
  const named = others(name === undefined ? [] : targetsNamed(plan, name));
  if (named.length > 0) return named.slice(0, 3);
  // Of equally near tasks, the one just above is the likeliest to be meant.
  const all = targetsOf(plan);
  const place = all.findIndex((target) => target.id === owner);
  const candidates = others([...all.slice(0, place).reverse(), ...all.slice(place)]);
  const textOf = (target: Target) => (id === undefined ? target.name : target.id);
  return byLikeness(id ?? name ?? '', candidates, textOf).slice(0, 3);
}
