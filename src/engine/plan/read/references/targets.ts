import { entryOf, groupBy, unique } from '../../../base/collections';
import { similarity } from '../../../base/words';
import type { Plan, Task, TaskGroup, TaskReference } from '../../plan';

export type Target = Task | TaskGroup;

const ALIKE = 0.75;
/** Bounds the names compared for one word, which keeps a long plan from being quadratic. */
const MOST_CANDIDATES = 100;

/**
 * Returns the tasks and groups that a reference matches, which is exactly one if it is valid. An id
 * takes precedence over a name.
 */
export function resolveReference(
  plan: Plan,
  { id, name }: Pick<TaskReference, 'id' | 'name'>,
): Target[] {
  if (id !== undefined) return indexOf(plan).byId.get(id) ?? [];
  return name === undefined ? [] : targetsNamed(plan, name);
}

/** The ids of the tasks that run for a target. */
export const leavesOf = (target: Target) => ('leaves' in target ? target.leaves : [target.id]);

/** Tasks and groups, in written order. */
export const targetsOf = (plan: Plan) => indexOf(plan).targets;

/**
 * Finds targets with exactly this name, or else names that contain all of its words, or else names
 * that are a few letters off.
 */
export function targetsNamed(plan: Plan, name: string): Target[] {
  const { byName, byStem } = indexOf(plan);
  const wanted = plain(name);
  if (wanted === '') return [];
  const exact = byName.get(wanted);
  if (exact) return exact;
  const rarest = stemsOf(wanted)
    .map((stem) => byStem.get(stem) ?? [])
    .filter((names) => names.length > 0)
    .sort((a, b) => a.length - b.length);
  const candidates = unique(rarest.slice(0, 2).flatMap((names) => names.slice(0, MOST_CANDIDATES)));
  const holding = candidates.filter((candidate) => containsWords(candidate, wanted));
  const names = holding.length > 0 ? holding : mostSimilar(candidates, wanted);
  return names.flatMap((match) => byName.get(match) ?? []);
}

/** Whether `name` plausibly refers to the target, whatever else it may match. */
export function answersTo(target: Target, name: string): boolean {
  const [own, wanted] = [plain(target.name), plain(name)];
  return containsWords(own, wanted) || containsWords(wanted, own);
}

function mostSimilar(names: string[], wanted: string): string[] {
  const scores = names.map((name) =>
    containsWords(wanted, name) ? ALIKE : similarity(name, wanted),
  );
  const best = Math.max(ALIKE, ...scores);
  return names.filter((_, index) => scores[index] === best);
}

const containsWords = (name: string, words: string) =>
  words.split(' ').every((word) =>
    // Chinese and Japanese put no space between words.
    /\p{Lo}/u.test(word) ? name.includes(word) : ` ${name} `.includes(` ${word} `),
  );

const plain = (name: string) =>
  name
    .slice(0, 200)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();

const stemsOf = (name: string) =>
  unique(name.match(/\p{Lo}|\p{N}+|(?<!\p{LC})\p{LC}{1,3}/gu) ?? []);

const indexes = new WeakMap<Plan, ReturnType<typeof buildIndex>>();

const indexOf = (plan: Plan) => entryOf(indexes, plan, () => buildIndex(plan));

function buildIndex({ tasks, groups }: Plan) {
  const targets: Target[] = [...tasks, ...groups].sort((a, b) => a.heading.start - b.heading.start);
  const byName = groupBy(targets, ({ name }) => plain(name));
  const byStem = new Map<string, string[]>();
  for (const name of byName.keys()) {
    for (const stem of stemsOf(name)) entryOf(byStem, stem, (): string[] => []).push(name);
  }
  return { targets, byId: groupBy(targets, ({ id }) => id), byName, byStem };
}
