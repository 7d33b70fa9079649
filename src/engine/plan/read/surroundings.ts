import type { Surroundings } from './references';
import { groupsOf, type Section } from './section';
import { TASK_ID } from './task-heading';
import { PHASE_WORDS } from './vocabulary';
import { anyOf } from './words';

const PHASE_ID = new RegExp(`^\\P{L}{0,8}${anyOf(PHASE_WORDS)} ?(${TASK_ID}|[A-Z]\\b)`, 'iu');

const comparable = (name: string) => name.normalize().toLowerCase();

/** Indexes the plan once, for the references of each of its sections. */
export function surroundingsIn(sections: Section[]): (section: Section) => Surroundings {
  const positions = new Map(sections.map(({ id }, index) => [id, index]));
  const names = new Set(sections.map(({ name }) => comparable(name)));
  const leaves = sections.filter(({ children }) => children.length === 0);
  const phases = new Map<string, Section[]>();
  for (const leaf of leaves) {
    const id = PHASE_ID.exec(leaf.phase?.value ?? '')?.[1];
    if (id && !phases.get(id)?.push(leaf)) phases.set(id, [leaf]);
  }
  return (section) => {
    const before = (others: Section[]) =>
      others.filter(({ body }) => body.start < section.body.start).map(({ id }) => id);
    return {
      positions,
      between(from, to) {
        const [first, last] = [positions.get(from) ?? 0, positions.get(to) ?? 0];
        const inside = (other: Section) => groupsOf(other).some(({ id }) => id === from);
        return sections
          .slice(first + 1, last)
          .filter((other) => other !== section && other.children.length === 0 && !inside(other))
          .map(({ id }) => id);
      },
      earlier: () => before(leaves),
      inPhase: (id) => before(phases.get(id) ?? []),
      hasName: (name) => names.has(comparable(name)),
    };
  };
}
