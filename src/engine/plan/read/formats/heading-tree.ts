import { groupBy } from '../../../base/collections';
import type { Document } from '../markdown/document';
import { spanAt } from '../markdown/lines';
import { nextFreeId, type Heading } from '../markdown/task-heading';
import {
  anyOf,
  isBackgroundTitle,
  isWorkTitle,
  PHASE_WORDS,
  plainText,
  STEP_WORDS,
} from '../vocabulary';
import { withoutDoneMark } from './done-marks';

const LEAD = '^(?:\\[[ xX]\\]|[^\\p{L}\\p{N}]){0,8}';
const ID =
  '\\d{1,3}[a-zA-Z]?(?:[.-]\\d{1,3}[a-z]?){0,3}(?![\\da-zA-Z])|(?<=[ #])(?:(?:[A-Z]\\d{1,2}|[IVX]{2,4})(?= ?[:：—–-])|[A-Z](?![A-Za-z\\d]))|[一二三四五六七八九十]{1,3}';
const GAP = '[\\s*_]*(?:[:：.)、|·]|[-–—]+)?[\\s*_]*';
const named = (words: string[], counter: string) =>
  `(?:\\d[\\d.]*\\)? |[一二三四五六七八九十]+、 ?)?(?:${anyOf(words)} ?#?(${ID})|(?:第 ?|(?=\\d+ ?단계))(${ID}) ?${counter})`;
const NUMBER =
  '(\\d{1,3}(?:[.-]\\d{1,3})+[a-z]?|(?:\\d{1,3}[a-zA-Z]?|[A-Z](?=. ))(?=[.):、]| [-–—] ))(?!\\d)';
/** A label of the author's own, such as "Feature 2:" or "M2:". */
const LABELLED =
  '(?:\\p{L}{2,12} #?)?([A-Z]{0,4}-?\\d{1,3}(?:[.-]\\d{1,3})?[a-zA-Z]?|(?<=\\p{L} )[A-Z])(?=\\**(?:[:：]| [-–—] ))';

const PATTERNS = {
  step: new RegExp(LEAD + named(STEP_WORDS, '步') + GAP, 'iud'),
  phase: new RegExp(LEAD + named(PHASE_WORDS, '(?:阶段|階段|단계|周)') + GAP, 'iud'),
  number: new RegExp(`${LEAD}(?:${NUMBER}|${LABELLED})${GAP}`, 'ud'),
};

/** What follows the id in "Stage 1 completion notes", which reports on work and is none. */
const REPORT =
  /^(?:\w+(?:ion|ess) )?(?:notes|results?|summary|report|log|status|criteria|success|deliverables|considerations|scope)\W*(?:\(|$)/i;

/** A heading, with its place among the others. */
export interface Node {
  heading: Heading;
  /** The offset at which the heading's section ends. */
  end: number;
  /** The enclosing headings, nearest first, without the document's title. */
  above: Node[];
  /** The numbered headings that are directly inside it. */
  inner: Node[];
  kind?: keyof typeof PATTERNS;
  /** The word before its number, in lower case. */
  word?: string;
  /** The id and name that the heading has if it becomes a task. */
  task?: NonNullable<Heading['task']>;
}

export function treeOf(headings: Heading[], { prose }: Document): Node[] {
  let open: Node[] = [];
  const nodes = headings.map((heading, index) => {
    for (const node of open) if (node.heading.level >= heading.level) node.end = heading.start;
    open = open.filter((node) => node.heading.level < heading.level);
    const node: Node = { heading, end: prose.length, above: open, inner: [] };
    // A pasted shell comment such as "# 1. Install" is indented, or has a command right below it.
    const isComment =
      prose[heading.start - 1] === ' ' ||
      /^ *\n[^\s#]/.test(prose.slice(heading.end, heading.end + 9));
    if (heading.level === 1 && (index === 0 || isComment)) return node;
    open = [node, ...open];
    Object.assign(node, numberOf(heading, prose));
    if (node.task) node.above.find(({ task }) => task)?.inner.push(node);
    return node;
  });
  for (const [parent, parts] of groupBy(nodes, ({ above }) => above[0]))
    if (parent && isWorkTitle(parent.heading.title)) numberChanges(parts, prose);
  return nodes;
}

function numberOf({ title, start }: Heading, prose: string): Partial<Node> {
  for (const kind of ['step', 'phase', 'number'] as const) {
    const match = PATTERNS[kind].exec(title);
    const id = match?.[1] ?? match?.[2];
    // The "a" in "Fix a typo" is not an id.
    if (!match || !id || /^[a-z]/.test(id)) continue;
    const [at = 0] = match.indices?.[1] ?? match.indices?.[2] ?? [];
    const idSpan = spanAt(prose.indexOf(title, start) + at, id);
    const name = plainText(title.slice(match[0].length));
    const separated = withoutDoneMark(name) === '' || /[:：.)、|·—–-][\s*_]*$/.test(match[0]);
    const word = /\p{L}{2,}/u.exec(match[0])?.[0].toLowerCase() ?? '';
    if (isBackgroundTitle(word) || (word && !separated && REPORT.test(name))) break;
    return { kind, word, task: { id, idSpan, name, hasTaskWord: true, separated } };
  }
  return {};
}

const NOT_WORK = /\b(?:no|not|order)\b|^\W*(?:(?:new|key|critical|\w+ed) )?files?\b/i;

/** Whether a part of a section of work is not plainly something else, like "Files not changed". */
export const mayBeWork = ({ task, heading: { title } }: Node) =>
  task !== undefined || !(isBackgroundTitle(title) || NOT_WORK.test(title));

const FILES = /\*\*Files?\b|\[(?:NEW|MODIFY|DELETE)\]|^.*(?:`[^`\s]+|\/[\w-]+)\.\w+/;

/** Whether a section names the files that it changes: with a label, a tag, or a path in its title. */
export const namesFiles = ({ heading, end }: Node, prose: string) =>
  FILES.test(prose.slice(heading.start, end));

/** Numbers the parts of a section such as "Proposed changes", if most of them name their files. */
function numberChanges(all: Node[], prose: string): void {
  const changes = new Set(all.filter((part) => namesFiles(part, prose)));
  const parts = all.filter((part) => mayBeWork(part) || changes.has(part));
  if (changes.size * 2 < parts.length || parts.some(({ word }) => word)) return;
  const taken = new Set(parts.map(({ task }) => task?.id));
  let id = '0';
  for (const part of parts.filter(({ task }) => !task)) {
    const { title, start } = part.heading;
    id = nextFreeId(id, taken);
    const idSpan = spanAt(prose.indexOf(title, start), '');
    part.kind = 'number';
    part.task = { id, idSpan, name: plainText(title), hasTaskWord: true, separated: true };
  }
}
