// Recognises a task in an edited plan. Its id is not enough: a checklist numbers its items by
// position, and people renumber tasks when they insert one.

import { groupBy } from '../base/collections';
import { similarity } from '../base/words';

export interface Identity {
  id: string;
  name: string;
  /** Equal for two tasks exactly when their text is, apart from progress marks. */
  textHash: string;
}

/**
 * Fuzzy name matching is quadratic, so it is skipped for longer runs of unmatched tasks than this.
 */
const MOST_COMPARED = 20;

/**
 * For each task of an edited plan, the task that it was before. `lastResort` gives a key by which to
 * pair the tasks whose text and name have both changed.
 */
export function matchTasks<Old extends Identity, New extends Identity>(
  before: Old[],
  after: New[],
  lastResort: (task: Old | New) => string = () => '',
): Map<New, Old> {
  type Task = Old | New;
  const matches = new Map<New, Old>();
  const matched = new Map<Task, number>();
  const match = (old: Old, now: New) => {
    matched.set(old, matches.size).set(now, matches.size);
    matches.set(now, old);
  };

  /** The unmatched tasks that share a key. `place` identifies the nearest matched task above. */
  function candidates(keyOf: (task: Task, place: number) => string): [Old[], New[]][] {
    const byKey = <T extends Task>(tasks: T[]) => {
      let place = -1;
      return groupBy(tasks, (task) => {
        place = matched.get(task) ?? place;
        return matched.has(task) ? '' : keyOf(task, place);
      });
    };
    const olds = byKey(before);
    return [...byKey(after)].flatMap(([key, news]) => (key ? [[olds.get(key) ?? [], news]] : []));
  }
  function matchInOrder(keyOf: (task: Task, place: number) => string, onlyIfAsMany = false) {
    for (const [olds, news] of candidates(keyOf)) {
      if (onlyIfAsMany && olds.length !== news.length) continue;
      olds.forEach((old, at) => news[at] && match(old, news[at]));
    }
  }

  for (const field of ['textHash', 'name'] as const) {
    matchInOrder((task) => task[field], true);
    // Plans repeat items such as "Write tests", which only the tasks above them tell apart.
    matchInOrder((task, place) => task[field] && `${place} ${task[field]}`);
    matchInOrder((task) => task[field]);
  }
  for (const [olds, news] of candidates((_, place) => String(place))) {
    for (const old of Math.max(olds.length, news.length) > MOST_COMPARED ? [] : olds) {
      const [only, other] = news.filter((now) => !matched.has(now) && isReworded(old, now));
      if (only && !other) match(old, only);
    }
  }
  matchInOrder(lastResort, true);
  return matches;
}

/** Whether one name only adds words to the other, or corrects their spelling. */
function isReworded(a: Identity, b: Identity): boolean {
  const [shorter = [], longer = []] = [a, b]
    .map(({ name }) => name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
    .sort((x, y) => x.length - y.length);
  const isAlike = (word: string, other: string) =>
    word === other || (!/\d/.test(word) && similarity(word, other) > 0.8);
  return shorter.length > 0 && shorter.every((word) => longer.some((w) => isAlike(word, w)));
}
