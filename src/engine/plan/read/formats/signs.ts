import type { Span } from '../../../base/text';
import { titlesIn, type Document } from '../markdown/document';
import { spanAt, within, type Line } from '../markdown/lines';
import { readTaskTitle, SPECKIT_ID, TASK_ID, TASK_WORD } from '../markdown/task-heading';
import { STEP_OR_PHASE } from '../vocabulary';

// How each format is recognised. This is separate from the parsers because every editor window
// loads it, to decide whether Planloom is needed at all.

/** A task written as `- [ ] ID name`. */
export interface ListItem {
  line: Line;
  id: string;
  idSpan: Span;
  /** The item is a task itself, and not just a group of the items numbered under it. */
  standsAlone?: boolean;
}

// Kiro marks an optional task with a star after its box.
const LEAD = '^[-*+] {1,4}\\[[^\\]]{0,2}\\](?:\\\\?\\*(?= ))? {1,4}';

/** `id` is a pattern whose one group is the id. */
function itemFinder(id: string, flags = '', lead = LEAD): (lines: Line[]) => ListItem[] {
  const pattern = new RegExp(lead + id, flags);
  const itemOf = (line: Line) => {
    const [whole = '', id = ''] = pattern.exec(line.text) ?? [];
    return { line, id, idSpan: spanAt(line.start + whole.lastIndexOf(id), id) };
  };
  return (lines) => lines.filter(({ text }) => pattern.test(text)).map(itemOf);
}

export const BOX = /^(?:(?:[-*+]|\d{1,9}[.)]) {1,4})?\[[ xX~-]\](?:\\?\*(?= ))? +(?=\S)/;

export const specKitItems = itemFinder(
  `(?:\\[\\w{1,6}\\] ){0,3}(?:\\*\\*|~~|[\\[\`]){0,2}(${SPECKIT_ID})`,
);

export const KIRO_ID = '\\d{1,4}[a-z]?(?:\\.\\d{1,4}[a-z]?){0,5}';

export const kiroItems = itemFinder(
  `(?:\\*\\*)?(?=\\d{1,4}[a-z]?[.)])(${KIRO_ID})(?=[.):]?\\*{0,2}(?:\\s|$|[^\\0-\\x7f]))`,
);

export function isOpenSpec({ lines }: Document): boolean {
  const [first] = kiroItems(lines);
  const group = first && /^(\d+)\./.exec(first.id)?.[1];
  if (!first || !group || first.line.indent > 1) return false;
  if (lines.some(({ text }) => /^[-*+] +_Requirements:/.test(text))) return false;
  const above = within(lines, { start: 0, end: first.line.start });
  return above.some(({ text }) => /^#{2,3} +(\d+)\.? /.exec(text)?.[1] === group);
}

export const taskItems = itemFinder(`(?:\\*\\*)?${TASK_WORD} ?(${TASK_ID})(?![A-Za-z\\d])`, 'i');

const BOLD = `\\*\\*${TASK_WORD} ?(${TASK_ID})(?=\\*{0,2}(?:[:：]|\\. | [-–—] ))`;

export const BOLD_TASK_FINDERS = ['^', '^[-*+] {1,4}'].map((lead) => itemFinder(BOLD, 'i', lead));

const TASKS = /^(#{2,3}) \W{0,8}(?:tasks? ?(?:\/|&|and) ?sub-?tasks?|任务 ?\/ ?子任务)/i;
const PLAIN_TASKS = /^(#{2,3}) \W{0,8}(?:implementation )?tasks\W*$/i;

/** The section of a BMAD story that holds its tasks. */
export function storyTasks({ lines, prose }: Document): Span | undefined {
  const isStory = lines.slice(0, 20).some(({ text }) => /^# \W{0,8}story\b/i.test(text));
  const at = lines.findIndex(({ text }) => TASKS.test(text) || (isStory && PLAIN_TASKS.test(text)));
  const heading = lines[at];
  if (!heading) return undefined;
  const level = heading.text.indexOf(' ');
  const ends = new RegExp(`^#{1,${level}} (?!\\W{0,8}(?:task \\d|review follow))`, 'i');
  const next = lines.slice(at + 1).find(({ text }) => ends.test(text));
  return { start: heading.end, end: next?.start ?? prose.length };
}

export const TASK_TAG = /^<(?:task|feature)(?:\s[^<>]*)?>/;

/** GSD's tasks. A test-driven plan has one `<feature>` in their place. */
export function gsdTags({ lines, source }: Document): Line[] {
  const tags = lines.filter(({ text }) => TASK_TAG.test(text));
  const tasks = tags.filter(({ text }) => text.startsWith('<task'));
  const isGsd = tags.length > 0 && /^ *(?:<tasks>|<task \w+=|<action>|<behavior>)/m.test(source);
  return !isGsd ? [] : tasks.length > 0 ? tasks : tags;
}

/** Conductor's tasks have no id: `- [ ] Task: Name`. */
export const isConductor = ({ lines }: Document) =>
  lines.some(({ text }) => BOX.test(text) && /^\S+ +\[.\] +\**Task\**:/.test(text));

/** Spec Kit's `plan.md` is a design. The phases in it are those of Spec Kit's own commands. */
export const isSpecKitDesign = (document: Document) =>
  [/^\W*Technical Context/i, /^\W*Constitution(?:al)? (?:Check|Compliance)/i].every((title) =>
    document.lines.some(({ text }) => text.startsWith('#') && title.test(text)),
  ) &&
  !document.executionMode &&
  !hasTaskHeadings(document) &&
  specKitItems(document.lines).length === 0;

const hasTaskHeadings = (document: Document) =>
  titlesIn(document).some((title) => readTaskTitle(title, 0));

export const isJsonWithTasks = ({ source }: Document) =>
  /^(?:\s*\/\/[^\n]*\n){0,50}\s*\{/.test(source) &&
  /"(?:tasks|userStories|stories)"\s*:\s*\[/.test(source);

export const isTaskFile = ({ lines }: Document) => /^# Task ID: *\S/.test(lines[0]?.text ?? '');

/** The front matter, from the start of the file, if it lists Cursor's to-dos. */
export function cursorFrontMatter({ source }: Document): string | undefined {
  const opening = /^\s*(?:<!--[^\n]*-->\s*)?--- *\n/.exec(source)?.[0] ?? '';
  const length = opening ? source.slice(opening.length).search(/^--- *$/m) : -1;
  const matter = length < 0 ? '' : source.slice(0, opening.length + length);
  return /^ ?todos: *$/m.test(matter) && /^[ \t-]+content:/m.test(matter) ? matter : undefined;
}

const NUMBERED = new RegExp(
  `^(?:#+ |\\*\\*)?\\P{L}{0,8}?(?:${STEP_OR_PHASE} ?[\\dA-Z一二三]|第.{1,3}[步阶階周]|\\d+(?:[.)]|단계)|\\p{L}+ ?#?\\d+(?:[:：]| [—–-] )|[A-Z]\\. |(?:proposed )?changes)`,
  'iu',
);

/**
 * How much a document resembles a plan. `sure`: only plans are written this way. `likely`: it has
 * tasks with ids. `loose`: it has checkboxes or numbered parts, as a README or a design note may.
 */
export function likenessToPlan(document: Document): 'sure' | 'likely' | 'loose' | undefined {
  const { source, lines } = document;
  // VS Code's own tasks.json has labels instead.
  const hasKeys = () => /"title"\s*:/.test(source) && /"(?:status|passes)"\s*:/.test(source);
  if (isJsonWithTasks(document)) return hasKeys() ? 'sure' : undefined;
  if (isSpecKitDesign(document)) return undefined;
  const story = storyTasks(document);
  const isSure =
    isTaskFile(document) ||
    cursorFrontMatter(document) !== undefined ||
    gsdTags(document).length > 0 ||
    (story && within(lines, story).some(({ text }) => BOX.test(text))) ||
    specKitItems(lines).length > 0 ||
    isOpenSpec(document);
  if (isSure) return 'sure';
  const hasIds =
    hasTaskHeadings(document) ||
    isConductor(document) ||
    [kiroItems, taskItems, ...BOLD_TASK_FINDERS].some((find) => find(lines).length > 0);
  if (hasIds) return 'likely';
  return lines.some(({ text }) => BOX.test(text) || NUMBERED.test(text)) ? 'loose' : undefined;
}
