import { stripVTControlCharacters } from 'node:util';
import { fieldsOf, lastObjectWith, type Fields } from '../base/json';
import { taskLabel } from '../base/words';
import type { Analysis, Graph, PlanContext } from '../plan/graph/graph';
import { explicitNeedsIn, reduceDraft, type Draft } from '../plan/infer/draft';
import { covers, isOutsideRepository, normalizePath, overlaps } from '../plan/paths';

const LONGEST_LINE = 400;
/** Limits the work that one answer can cause. Nobody would read a longer list. */
const MOST_ITEMS = 200;

/**
 * Returns an agent's text as one plain line. A number is accepted, since it may be an id. Any other
 * value gives an empty string.
 */
export function lineOf(value: unknown): string {
  if (typeof value !== 'string' && typeof value !== 'number') return '';
  const line = stripVTControlCharacters(String(value))
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ')
    .trim();
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
}

/** The items of a list, with a note in `rejected` if it is cut short. One value counts as a list. */
export function itemsOf(value: unknown, rejected: string[]): unknown[] {
  const items = [value ?? []].flat();
  if (items.length > MOST_ITEMS) rejected.push(`A list was cut after ${MOST_ITEMS} items.`);
  return items.slice(0, MOST_ITEMS);
}

/** The last JSON object in an agent's answer that has `key`. */
export function objectIn(answer: string, key: string, agent: string): Fields {
  const fields = lastObjectWith(answer, key);
  if (fields) return fields;
  throw invalidAnswer(agent, `it holds no JSON object with "${key}"`, answer);
}

export function invalidAnswer(agent: string, why: string, answer: string): Error {
  const said = lineOf(answer.slice(-LONGEST_LINE));
  const detail = said ? `${why}. It ended: ${said}` : 'it is empty.';
  return new Error(`The answer from ${agent} cannot be used: ${detail}`);
}

export interface EdgeChange {
  task: string;
  need: string;
  action: 'add' | 'remove';
  reason: string;
}

interface Setting {
  draft: Draft;
  analysis: Analysis;
  context: PlanContext;
  rejected: string[];
}

const LONGEST_REASON = 120;

/**
 * Applies each valid change to `draft` and returns those. Adds a reason to `rejected` for each of
 * the others.
 */
export function applyChanges(items: unknown[], setting: Setting): EdgeChange[] {
  const { draft, rejected } = setting;
  const changes = items.flatMap((item, index) => {
    const change = changeOf(item);
    if (!change) rejected.push(`Change ${index + 1} lacks a task, a need, a reason or an action.`);
    return change ?? [];
  });
  const objectionTo = objections(setting);
  // Removals are applied first, so that an edge can be reversed.
  const inOrder = changes.sort((a, b) => b.action.localeCompare(a.action));
  return inOrder.filter((change) => {
    const { task, need, action, reason } = change;
    const objection = objectionTo(change);
    if (objection) {
      const asked = action === 'add' ? 'Making' : 'No longer making';
      rejected.push(`${asked} ${taskLabel(task)} wait for ${taskLabel(need)}: ${objection}.`);
    } else if (action === 'add') draft.get(task)?.set(need, asComment(reason));
    else draft.get(task)?.delete(need);
    return !objection;
  });
}

function changeOf(item: unknown): EdgeChange | undefined {
  const fields = fieldsOf(item);
  const idOf = (value: unknown) => lineOf(value).replace(/^task /i, '');
  const [task, need, reason] = [idOf(fields.task), idOf(fields.need), lineOf(fields.reason)];
  const action = fields.action;
  if (!task || !need || !reason || (action !== 'add' && action !== 'remove')) return undefined;
  return { task, need, action, reason };
}

/**
 * Formats a reason to go between parentheses in the plan, where it must not parse as a reference or
 * as markup.
 */
const asComment = (reason: string) =>
  `reviewed: ${lineOf(reason.replace(/[()（）[\]<>*`|\\]/g, ' ').slice(0, LONGEST_REASON))}`;

function objections({ draft, analysis: { plan, graph }, context }: Setting) {
  const tasks = new Map(graph.tasks.map((task) => [task.id, task]));
  const [explicitNeeds, written] = [
    explicitNeedsIn(plan, context),
    reduceDraft(draft, plan, context),
  ];
  const follows = (id: string, earlier: string) => {
    const reached = new Set([id]);
    for (const next of reached) {
      for (const need of [...explicitNeeds(next), ...(draft.get(next)?.keys() ?? [])])
        reached.add(need);
    }
    return reached.has(earlier);
  };
  return ({ task, need, action }: EdgeChange): string | undefined => {
    const [own, other] = [tasks.get(task), tasks.get(need)];
    if (!own || !other) return `there is no ${taskLabel(own ? need : task)}`;
    if (!draft.has(task)) return `the author declared what ${taskLabel(task)} needs`;
    if (action === 'add') {
      if (follows(need, task)) return 'that would make a cycle';
      return follows(task, need) ? 'it does so already' : undefined;
    }
    if (!written.get(task)?.has(need) || !draft.get(task)?.has(need))
      return 'its line does not name it';
    const shared = own.writes.find((path) => other.writes.some((its) => overlaps(path, its)));
    if (shared) return `both write ${shared}`;
    return explicitNeeds(task).includes(need)
      ? 'the config lists them under sequential'
      : undefined;
  };
}

export interface ScopeChange {
  workstream: string;
  add: string[];
  remove: string[];
  reason: string;
}

/**
 * Returns the proposed changes that are valid for this plan. Adds a reason to `rejected` for each
 * of the others.
 */
export function scopeChanges(
  items: unknown[],
  { workstreams }: Graph,
  { files }: PlanContext,
  rejected: string[],
): ScopeChange[] {
  return items.flatMap((item, index) => {
    const fields = fieldsOf(item);
    const [id, reason] = [lineOf(fields.workstream), lineOf(fields.reason)];
    const scope = workstreams.find((workstream) => workstream.id === id)?.scope;
    if (!scope || !reason) {
      const why =
        id && reason ? `there is no workstream ${id}` : 'it lacks a workstream or a reason';
      rejected.push(`Scope change ${index + 1}: ${why}.`);
      return [];
    }
    const sound = (verb: string, paths: unknown, objectionTo: (path: string) => string | false) =>
      itemsOf(paths, rejected)
        .map(lineOf)
        .filter(Boolean)
        .map((path) => normalizePath(path, files?.root))
        .filter((path) => {
          const objection = objectionTo(path);
          if (objection) rejected.push(`${verb} ${path} in the scope of ${id}: ${objection}.`);
          return !objection;
        });
    const add = sound('Including', fields.add, (path) =>
      isOutsideRepository(path)
        ? 'it is outside the repository'
        : scope.some((entry) => covers(entry, path)) && 'it is there already',
    );
    const remove = sound(
      'No longer including',
      fields.remove,
      (path) => !scope.some((entry) => covers(entry, path)) && 'it is not there',
    );
    return add.length + remove.length > 0 ? { workstream: id, add, remove, reason } : [];
  });
}
