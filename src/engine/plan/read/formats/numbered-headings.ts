import { groupBy } from '../../../base/collections';
import type { Document } from '../markdown/document';
import { spanAt } from '../markdown/lines';
import type { Heading } from '../markdown/task-heading';
import { anyOf, plainText } from '../patterns';
import { PHASE_WORDS, STEP_WORDS } from '../vocabulary';
import { withoutDoneMark } from './done-marks';
import { noSpan } from './section';

const LEAD = '^(?:\\[[ xX]\\]|[^\\p{L}\\p{N}]){0,8}';
const ID =
  '\\d{1,3}[a-zA-Z]?(?:\\.\\d{1,3}[a-z]?){0,3}(?![\\da-zA-Z])|[A-Z](?![A-Za-z])|[一二三四五六七八九十]{1,3}';
const GAP = '[\\s*_]*(?:[:：.)、|·]|[-–—]+)?[\\s*_]*';
const named = (words: string[], counter: string) =>
  new RegExp(
    `${LEAD}(?:\\d[\\d.]* )?(?:${anyOf(words)} ?#?(${ID})|第 ?(${ID}) ?${counter})${GAP}`,
    'iud',
  );

const PATTERNS = {
  step: named(STEP_WORDS, '步'),
  phase: named(PHASE_WORDS, '阶段'),
  number: new RegExp(
    `${LEAD}(\\d{1,3}(?:\\.\\d{1,3})+|\\d{1,3}[a-z]?(?=[.):、]| [-–—] ))(?!\\d)${GAP}`,
    'ud',
  ),
};

/** A heading, with its place among the others. */
export interface Node {
  heading: Heading;
  /** Its section's end. */
  end: number;
  /** The nearest first, without the document's title. */
  above: Node[];
  kind?: keyof typeof PATTERNS;
  /** The heading read as a task's. */
  task?: NonNullable<Heading['task']>;
}

export function treeOf(headings: Heading[], { prose }: Document): Node[] {
  let open: Node[] = [];
  return headings.map((heading, index) => {
    for (const node of open) if (node.heading.level >= heading.level) node.end = heading.start;
    open = open.filter((node) => node.heading.level < heading.level);
    const node: Node = { heading, end: prose.length, above: open };
    if (index === 0 && heading.level === 1) return node;
    open = [node, ...open];
    const { title } = heading;
    for (const kind of ['step', 'phase', 'number'] as const) {
      const match = PATTERNS[kind].exec(title);
      const id = match?.[1] ?? match?.[2];
      if (!match || !id) continue;
      const [at = 0] = match.indices?.[1] ?? match.indices?.[2] ?? [];
      const idSpan = spanAt(prose.indexOf(title, heading.start) + at, id);
      const name = plainText(title.slice(match[0].length));
      const separated = withoutDoneMark(name) === '' || /[:：.)、|·—–-][\s*_]*$/.test(match[0]);
      return Object.assign(node, {
        kind,
        task: { id, idSpan, name, hasTaskWord: true, separated },
      });
    }
    return node;
  });
}

/**
 * A step that is listed in brief and then in full counts once. Numbers that start again get their
 * phase's in front, or else are counted afresh.
 */
export function withDistinctIds(all: Node[]): Node[] {
  const size = ({ heading, end }: Node) => end - heading.start;
  const twins = groupBy(
    all,
    ({ task, above }) =>
      `${above.find(({ kind }) => kind)?.task?.id} ${task?.id} ${withoutDoneMark(task?.name ?? '')}`,
  );
  const fullest = new Set(
    [...twins.values()].map((same) => same.reduce((a, b) => (size(b) > size(a) ? b : a))),
  );
  const units = all.filter((node) => fullest.has(node));
  const renamed = (idOf: (node: Node, index: number) => string) =>
    units.map((node, index) => {
      const id = idOf(node, index);
      return !node.task || id === node.task.id
        ? node
        : { ...node, task: { ...node.task, id, idSpan: noSpan(node.task.idSpan.start) } };
    });
  const inPhase = ({ task, above }: Node) =>
    [above.find(({ kind }) => kind)?.task?.id ?? [], task?.id ?? []].flat().join('.');
  const isDistinct = (nodes: Node[]) =>
    new Set(nodes.map(({ task }) => task?.id)).size === nodes.length;
  return [units, renamed(inPhase)].find(isDistinct) ?? renamed((_, index) => String(index + 1));
}
