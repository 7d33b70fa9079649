import { diagnostic, type Diagnostic, type Fix } from '../diagnostic';
import type { PlanContext } from '../graph';
import { normalizePath, pathKey } from '../paths';
import type { Plan, TaskReference } from '../plan';
import { removeReference } from './edits';
import type { Link, TaskNode } from './node';
import {
  answersTo,
  leavesOf,
  resolveReference,
  targetsNamed,
  targetsOf,
  type Target,
} from './references';
import { byLikeness, listOf, taskLabel } from './words';

const FORMAT_REASONS = {
  markdown: "the plan's layout puts it first",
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
      for (const reference of annotation.references) {
        const remove = () => removeReference(plan.text, annotation, reference);
        const target = checkReference(plan, reference, diagnostics, { owner: id, remove });
        if (!target) continue;
        const why = `depends_on names ${taskLabel(target.id)}`;
        // A task that names its own group means the rest of it.
        const needs = leavesOf(target).filter((leaf) => leaf !== id || leaf === target.id);
        for (const need of needs) link(node, need, { why, span: reference.span, remove });
      }
    }
    for (const need of formatNeeds) {
      link(node, need, { why: FORMAT_REASONS[plan.format], span: heading });
    }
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

function sequencesFor({ config, planPath, files }: PlanContext): string[][] {
  const keyOf = (path: string) => pathKey(normalizePath(path, files?.root));
  return config.planloom.sequential
    .filter(({ plan }) => planPath !== undefined && keyOf(plan) === keyOf(planPath))
    .map(({ tasks }) => tasks.map(String));
}

const titleOf = ({ id, name }: Target) => (name ? `${taskLabel(id)}: ${name}` : taskLabel(id));

const pointTo = (target: Target) => ({ span: target.heading, message: titleOf(target) });

function changeTo({ idSpan, span }: TaskReference, target: Target): Fix {
  const edit = idSpan ? { span: idSpan, text: target.id } : { span, text: taskLabel(target.id) };
  return { title: `Change to ${titleOf(target)}`, edits: [edit] };
}

/** What a reference means. Adds a diagnostic where that is unclear. */
function checkReference(
  plan: Plan,
  reference: TaskReference,
  diagnostics: Diagnostic[],
  { owner, remove }: { owner: string; remove: () => Fix['edits'] },
): Target | undefined {
  const { id, name, span } = reference;
  const written = id === undefined ? `"${name}"` : taskLabel(id);
  const matches = resolveReference(plan, reference);
  const others = matches.filter((match) => match.id !== owner);
  const [target, ...rest] = id === undefined && others.length > 0 ? others : matches;

  if (!target) {
    const inRange = id !== undefined && !reference.idSpan;
    const fixes = () => [
      ...(inRange ? [] : nearestTargets(plan, reference, owner).map((t) => changeTo(reference, t))),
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
    const fixes = () => (id === undefined ? shown.map((t) => changeTo(reference, t)) : []);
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

function nearestTargets(plan: Plan, { id, name }: TaskReference, owner: string): Target[] {
  const others = (targets: Target[]) => targets.filter((t) => !leavesOf(t).includes(owner));
  const named = others(name === undefined ? [] : targetsNamed(plan, name));
  if (named.length > 0) return named.slice(0, 3);
  // Of equally near tasks, the one just above is the likeliest to be meant.
  const all = targetsOf(plan);
  const place = all.findIndex((target) => target.id === owner);
  const candidates = others([...all.slice(0, place).reverse(), ...all.slice(place)]);
  const textOf = (target: Target) => (id === undefined ? target.name : target.id);
  return byLikeness(id ?? name ?? '', candidates, textOf).slice(0, 3);
}
