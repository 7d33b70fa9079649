import { groupBy } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { contains, slice } from '../../base/text';
import { byLikeness, listOf, taskLabel, tasksLabel, titleOf } from '../../base/words';
import { normalizePath, pathKey } from '../paths';
import type { Annotation, FormatName, Plan, Task, TaskReference } from '../plan';
import { spanAt } from '../read/markdown/lines';
import { PHASE, SPECKIT_ID, TASK_ID } from '../read/markdown/task-heading';
import { REFERENCE_WORD, withoutRemarks } from '../read/references/reference-items';
import {
  answersTo,
  leavesOf,
  resolveReference,
  targetsNamed,
  targetsOf,
  type Target,
} from '../read/references/targets';
import { addDependency, removeReference, replaceReferences } from './edits';
import type { Link, PlanContext, TaskNode } from './graph';

/**
 * Matches a mention of a task. The first group is a leading phase, which may mean a task in another
 * plan.
 */
const MENTION = new RegExp(
  `(?:${PHASE} +)?(?<![A-Za-z])(?:${REFERENCE_WORD}(${TASK_ID})|(${SPECKIT_ID}))`,
  'gi',
);

/**
 * Warns when a dependency line names an earlier task that is not parsed as a dependency, as in
 * "Task 1 as well as Task 2".
 */
function ignoredMentions(plan: Plan, task: Task): Diagnostic[] {
  const references = task.annotations.flatMap((annotation) => annotation.references);
  const read = new Set(
    references.flatMap((each) => resolveReference(plan, each)).flatMap(leavesOf),
  );
  return task.annotations.flatMap(({ value }) =>
    [...withoutRemarks(slice(plan.text, value)).matchAll(MENTION)].flatMap((match) => {
      const [written, phase, worded, id = worded] = match;
      const span = spanAt(value.start + match.index, written);
      const [target] = phase ? [] : resolveReference(plan, { id, name: undefined });
      if (!target || target.body.end > value.start) return [];
      if (leavesOf(target).every((leaf) => read.has(leaf))) return [];
      if (references.some((each) => contains(each.span, span.start))) return [];
      const label = taskLabel(target.id);
      const message = `${label} is not read as a dependency here. Put a comma between tasks, and a remark in parentheses.`;
      const fixes = () => [
        { title: `Add ${label} to the list`, edits: addDependency(plan, task.id, target.id) },
      ];
      return diagnostic('unread-dependency', span, message, { fixes });
    }),
  );
}

/**
 * Resolves each reference in `owner`'s annotation, and reports those that are unknown or ambiguous.
 */
export function checkAnnotation(plan: Plan, owner: string, annotation: Annotation) {
  const diagnostics: Diagnostic[] = [];
  const written = [...groupBy(annotation.references, ({ span }) => span.start).values()];
  const targets = written.flatMap((members) => {
    const broken = members.length > 1 && brokenRange(plan, annotation, members);
    if (broken) diagnostics.push(broken);
    return (broken ? [] : members).flatMap((reference) => {
      const target = checkReference(plan, reference, diagnostics, owner, annotation);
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
  owner: string,
  annotation: Annotation,
): Target | undefined {
  const { id, name, span } = reference;
  const written = id === undefined ? `"${name}"` : taskLabel(id);
  const matches = resolveReference(plan, reference);
  const others = matches.filter((match) => match.id !== owner);
  const [target, ...rest] = id === undefined && others.length > 0 ? others : matches;
  // The tasks that are already referenced. A fix must not suggest them, or one would appear twice.
  const listed = () =>
    [annotation, ...(plan.tasks.find((task) => task.id === owner)?.annotations ?? [])]
      .flatMap(({ references }) => references)
      .map((other) => resolveReference(plan, other))
      .flatMap((found) => (found.length === 1 ? found : []));

  if (!target) {
    const fixes = () => [
      ...nearestTargets(plan, reference, owner, listed()).map((near) => changeTo(reference, near)),
      { title: `Remove ${written}`, edits: removeReference(plan.text, annotation, reference) },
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
  // Among equally similar tasks, prefer the one just above the owner.
  const all = targetsOf(plan);
  const place = all.findIndex((target) => target.id === owner);
  const candidates = others([...all.slice(0, place).reverse(), ...all.slice(place)]);
  const textOf = (target: Target) => (id === undefined ? target.name : target.id);
  return byLikeness(id ?? name ?? '', candidates, textOf).slice(0, 3);
}

const FORMAT_REASONS: Partial<Record<FormatName, string>> = {
  taskmaster: "Task Master's dependencies, or else its order, put it first",
  ralph: "Ralph's priorities put it first",
  speckit: "Spec Kit's phases and [P] marks put it first",
  kiro: "Kiro's waves put it first",
};

/** The edges that the plan, its format and the config state outright. */
export function declaredLinks(plan: Plan, nodes: TaskNode[], context: PlanContext) {
  const byId = new Map(nodes.map((node) => [node.task.id, node]));
  const [links, diagnostics] = [[] as Link[], [] as Diagnostic[]];
  const link = (from: TaskNode, id: string, cause: Pick<Link, 'why' | 'span' | 'remove'>) => {
    const need = byId.get(id);
    if (need) links.push({ from, need, reason: 'declared', ...cause });
  };
  for (const node of nodes) {
    const { id, annotations, formatNeeds = [], heading } = node.task;
    for (const annotation of annotations) {
      const checked = checkAnnotation(plan, id, annotation);
      diagnostics.push(...checked.diagnostics);
      for (const { reference, target } of checked.targets) {
        const why = `depends_on names ${taskLabel(target.id)}`;
        const remove = () => removeReference(plan.text, annotation, reference);
        // A task that names its own group depends on the group's other tasks.
        const needs = leavesOf(target).filter((leaf) => leaf !== id || leaf === target.id);
        for (const need of needs) link(node, need, { why, span: reference.span, remove });
      }
    }
    diagnostics.push(...ignoredMentions(plan, node.task));
    for (const need of formatNeeds) {
      link(node, need, {
        why: FORMAT_REASONS[plan.format] ?? "the plan's layout puts it first",
        span: heading,
      });
    }
  }
  for (const { value: id, span } of plan.waveIds) {
    if (resolveReference(plan, { id, name: undefined }).length > 0) continue;
    const message = `There is no ${taskLabel(id)} in this plan, so this entry orders nothing. Correct the id, or remove it.`;
    diagnostics.push(diagnostic('unread-dependency', span, message));
  }
  for (const ids of sequencesFor(context)) {
    const listed = ids.flatMap((id) => resolveReference(plan, { id, name: undefined }));
    const members = [...new Set(listed.flatMap(leavesOf))].flatMap((id) => byId.get(id) ?? []);
    const why = 'the config lists them under sequential';
    members
      .filter(({ task }) => !task.done)
      .forEach((node, index, pending) => {
        const before = pending[index - 1];
        if (before) link(node, before.task.id, { why, span: node.task.heading });
      });
  }
  return { links, diagnostics };
}

export function sequencesFor({ config, planPath, files }: PlanContext): string[][] {
  const keyOf = (path: string) => pathKey(normalizePath(path, files?.root));
  return config.planloom.sequential
    .filter(({ plan }) => planPath !== undefined && keyOf(plan) === keyOf(planPath))
    .map(({ tasks }) => tasks.map(String));
}
