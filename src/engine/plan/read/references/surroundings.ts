import { groupBy } from '../../../base/collections';
import type { Span, Spanned } from '../../../base/text';
import { EMPTY_PLAN, type FormatName } from '../../plan';
import { groupsOf, isLeaf, type Section } from '../formats/plan-format';
import { PHASE } from '../markdown/task-heading';
import { targetsNamed } from './targets';

/** The plan's tasks, seen from the one whose references are being read. */
export interface Surroundings {
  /** The task is the only one in its file, so any tasks that it mentions are in other files. */
  isAlone: boolean;
  /** The plan's tasks are called steps or phases. */
  countsSteps: boolean;
  has(id: string): boolean;
  isEarlier(id: string): boolean;
  /** Whether an id is spelled as this task's is: `B1` beside `A2`, but not `S3` beside `4`. */
  isAlike(id: string): boolean;
  /** Takes `T3` for task 3, where no task has the id `T3`. */
  resolve(written: Spanned<string>): { id: string; idSpan: Span };
  /** The tasks written between two, if both exist. */
  between(from: string, to: string): string[] | undefined;
  earlier(): string[];
  isInPhase(id: string, phase: string): boolean;
  inPhase(id: string): string[];
  hasExactName(name: string): boolean;
  /** One word could be a package, so only a phrase may match an earlier task loosely. */
  hasName(name: string): boolean;
}

const PHASE_ID = new RegExp(`^\\P{L}{0,8}${PHASE}`, 'iu');

const comparable = (name: string) => name.normalize().toLowerCase();
const shapeOf = (id: string) => id.replace(/[A-Z]/g, 'A').replace(/\d.*/, '');
const phaseKey = (id: string) => comparable(id).replace(/^0+(?=\d)/, '');
const phaseOf = (heading = '') => phaseKey(PHASE_ID.exec(heading)?.[1] ?? '');

/** Indexes the plan once, for the references of each of its sections. */
export function surroundingsIn(
  { sections, name: format }: { sections: Section[]; name: FormatName },
  title: string | undefined,
  prose: string,
): (section: Section) => Surroundings {
  const positions = new Map(sections.map(({ id }, index) => [id, index]));
  const names = groupBy(sections, ({ name }) => comparable(name));
  const leaves = sections.filter(isLeaf);
  const phases = groupBy(leaves, ({ phase }) => phaseOf(phase?.value));
  phases.delete('');
  const groups = sections.map(({ id, idSpan, name, heading, body }) => ({
    id,
    idSpan,
    name,
    heading,
    body,
    leaves: [],
  }));
  const named = { ...EMPTY_PLAN, groups };

  return (section) => {
    const isEarlier = ({ body }: { body: Span }) => body.end <= section.body.start;
    const earlierOf = (others: Section[]) => others.filter(isEarlier).map(({ id }) => id);
    const hasExactName = (name: string) =>
      names.get(comparable(name))?.some((other) => other !== section) ?? false;
    return {
      isAlone: sections.length === 1 && prose.startsWith('# ', section.heading.start),
      countsSteps: format === 'steps',
      has: (id) => positions.has(id),
      isEarlier: (id) => (positions.get(id) ?? Infinity) < (positions.get(section.id) ?? 0),
      isAlike: (id) => shapeOf(id) === shapeOf(section.id),
      resolve({ value, span }) {
        const bare = value.replace(/^T-?/, '');
        const id = !positions.has(value) && positions.has(bare) ? bare : value;
        return { id, idSpan: { start: span.end - id.length, end: span.end } };
      },
      between(from, to) {
        const [first, last] = [positions.get(from), positions.get(to)];
        if (first === undefined || last === undefined) return undefined;
        const isInner = (other: Section) =>
          other !== section && isLeaf(other) && !groupsOf(other).some(({ id }) => id === from);
        return sections
          .slice(Math.min(first, last) + 1, Math.max(first, last))
          .filter(isInner)
          .map(({ id }) => id);
      },
      earlier: () => earlierOf(leaves),
      isInPhase: (id, phase) =>
        [title, sections[positions.get(id) ?? -1]?.phase?.value].some(
          (heading) => phaseOf(heading) === phaseKey(phase),
        ),
      inPhase: (id) => earlierOf(phases.get(phaseKey(id)) ?? []),
      hasExactName,
      hasName(name) {
        if (hasExactName(name)) return true;
        const [only, other] = /\p{L} \p{L}|\p{Lo}{2}/u.test(name) ? targetsNamed(named, name) : [];
        return only !== undefined && !other && isEarlier(only);
      },
    };
  };
}
