import { unique } from '../../../base/collections';
import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import type { Spanned } from '../../../base/text';
import { taskLabel } from '../../../base/words';
import type { Slot, TaskHeading } from '../../plan';
import { checkTaskCount, type Spend } from '../limits';
import type { Line } from '../markdown/lines';
import type { Layout } from './plan-format';
import { bareSection, isLeaf, leavesOf, type Section } from './section';
import { cancelledTask, isCancelled } from './statuses';

/** A task or a subtask, as either of Task Master's files gives it. Its id is as written. */
export interface Entry extends TaskHeading {
  status: string;
  dependencies: Spanned<string>[];
  lines: Line[];
  slot: Slot;
  subtasks: Entry[];
}

/** Subtasks run in place of their task, as `2.1`, and wait for all that it depends on. */
export function taskMasterLayout(
  entries: Entry[],
  spend: Spend,
): Required<Pick<Layout, 'sections' | 'diagnostics' | 'pathsInProse'>> {
  const entryOf = new Map<Section, Entry>();
  const diagnostics: Diagnostic[] = [];
  const cancelled = new Set<string>();
  const add = (entry: Entry, parent?: Section) => {
    const { idSpan, name, heading, body, doneMark, lines, slot, status } = entry;
    const id =
      parent && !entry.id.startsWith(`${parent.id}.`) ? `${parent.id}.${entry.id}` : entry.id;
    const isOff = (each: Entry) => isCancelled(each.status);
    if (isOff(entry) || (entry.subtasks.length > 0 && entry.subtasks.every(isOff))) {
      cancelled.add(id);
      diagnostics.push(cancelledTask({ id, heading }));
      return;
    }
    const done = /^(?:done|completed?)$/i.test(status);
    // Whether work that was put off should run now is for a person to say.
    const deferred = (status === 'deferred' || parent?.stated?.readsAsManual) && {
      readsAsManual: true,
    };
    const stated = { lines, slot, steps: [], done, ...deferred };
    const section = bareSection({ id, idSpan, name, heading, body, doneMark, parent, stated });
    entryOf.set(section, entry);
    for (const subtask of entry.subtasks) add(subtask, section);
    const tail = entry.subtasks.at(-1)?.body.end ?? body.end;
    if (tail < body.end) section.amendments.push({ start: tail, end: body.end });
  };
  for (const entry of entries) add(entry);
  const sections = [...entryOf.keys()];
  checkTaskCount(sections);
  const byId = new Map(sections.map((section) => [section.id, section]));
  const dependenciesOf = (section: Section) => entryOf.get(section)?.dependencies ?? [];

  // A subtask's bare number is a sibling's. Those that would point ahead are tasks', if its own
  // task needs one of them too.
  const meaningsOf = (value: string, section: Section) => {
    const { parent, body } = section;
    if (!parent) return [value];
    const isAhead = (id: string) => (byId.get(`${parent.id}.${id}`)?.body.start ?? 0) > body.start;
    const isInherited = (id: string) => dependenciesOf(parent).some((each) => each.value === id);
    const namesTasks =
      isAhead(value) &&
      dependenciesOf(section).some((each) => isAhead(each.value) && isInherited(each.value));
    return namesTasks ? [value, `${parent.id}.${value}`] : [`${parent.id}.${value}`, value];
  };

  const resolve = (section: Section) =>
    dependenciesOf(section).flatMap(({ value, span }) => {
      const ids = meaningsOf(value, section);
      const others = ids.flatMap((id) => byId.get(id) ?? []);
      const need = others.find((other) => other !== section && other !== section.parent);
      if (need) return [need];
      if (
        others.length > 0 ||
        section.stated?.done ||
        ids.some((id) => cancelled.has(id) || cancelled.has(id.replace(/\..*/, '')))
      )
        return [];
      const message = `There is no ${taskLabel(value)} in this file, so ${taskLabel(section.id)} does not wait for it. Correct the id, or see that it is done first.`;
      diagnostics.push(diagnostic('unread-dependency', span, message));
      return [];
    });
  const needs = new Map(sections.map((section) => [section, resolve(section)]));
  // Task Master writes an empty list where nobody thought about order, so such siblings keep theirs.
  for (const siblings of [
    sections.filter(({ parent }) => !parent),
    ...sections.map(({ children }) => children),
  ]) {
    const family = new Set(siblings);
    if (siblings.some((each) => needs.get(each)?.some((need) => family.has(need)))) continue;
    const pending = siblings.filter((each) => !leavesOf(each).every(({ stated }) => stated?.done));
    pending.forEach((each, index) =>
      needs.get(each)?.push(...pending.slice(Math.max(0, index - 1), index)),
    );
  }
  for (const leaf of sections.filter(isLeaf)) {
    const all = [leaf, leaf.parent ?? []].flat().flatMap((each) => needs.get(each) ?? []);
    const formatNeeds = unique(all.flatMap(leavesOf).map(({ id }) => id));
    spend(formatNeeds.length, leaf.heading);
    leaf.stated = { ...leaf.stated, formatNeeds };
  }
  return { sections, diagnostics, pathsInProse: true };
}
