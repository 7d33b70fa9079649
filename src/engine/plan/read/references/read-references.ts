import { groupBy } from '../../../base/collections';
import type { Span, Spanned } from '../../../base/text';
import { EMPTY_PLAN, type Annotation, type FormatName, type TaskReference } from '../../plan';
import { groupsOf, isLeaf, type Section } from '../formats/plan-format';
import { MAX_TASKS, type Spend } from '../limits';
import { BULLET, labelsOf, listUnder, saysNoDependencies } from '../markdown/fields';
import { spanAt, type Field, type Line } from '../markdown/lines';
import { LETTER_ID, PHASE, SPECKIT_ID, TASK_ID } from '../markdown/task-heading';
import {
  ALL_EARLIER_PHRASES,
  LOOSE_DEPENDENCY_LABELS,
  plainText,
  PREVIOUS_TASK_PHRASES,
  RANGE_WORDS,
  STRICT_DEPENDENCY_LABELS,
  wholeWord,
} from '../vocabulary';
import { REFERENCE_WORD, referenceItems } from './reference-items';
import { targetsNamed } from './targets';

const ID = `(?:${TASK_ID}|${LETTER_ID})(?![A-Za-z\\d]|\\.\\d)`;
const TO = ` {0,40}(?:[-–—~～]|\\.{2,3}|${wholeWord(RANGE_WORDS)}) {0,40}`;
const WRITTEN = new RegExp(
  `^(?:${PHASE} {1,4}(?=${REFERENCE_WORD}))?(${REFERENCE_WORD}|#)?(${ID})(?:${TO}(?:${REFERENCE_WORD})?(${ID}))?`,
  'id',
);

type WrittenId = NonNullable<ReturnType<typeof writtenId>>;

/** Reads "3", "Task 3", "Phase 2 Task 3" or "Tasks 1-3" at the start of an item. */
function writtenId({ value, span }: Spanned<string>) {
  const match = WRITTEN.exec(value);
  const group = (index: number) => {
    const [id, at] = [match?.[index], match?.indices?.[index]?.[0] ?? 0];
    return id && /\d|^[^a-z]+$/.test(id)
      ? { value: id, span: spanAt(span.start + at, id) }
      : undefined;
  };
  const [first, to] = [group(3), group(4)];
  if (!match || !first) return undefined;
  // In "Task 1 - A parser" and "Task 2 - 3 endpoints", the dash starts a comment.
  const alike = to && /\d/.test(to.value) === /\d/.test(first.value);
  const commented =
    to && / [-–—] $/.test(value.slice(0, to.span.start - span.start)) && to.span.end < span.end;
  const last = alike && !commented ? to : undefined;
  const { end } = (last ?? first).span;
  return {
    phase: match[1],
    hasTaskWord: Boolean(match[2]),
    first,
    last,
    span: { start: span.start, end },
    /** What follows it in the item. */
    rest: value.slice(end - span.start),
  };
}

const unwritten = (ids: string[], span: Span): TaskReference[] =>
  ids.map((id) => ({ id, idSpan: undefined, name: undefined, span }));

function referencesTo({ first, last, span, rest }: WrittenId, plan: Surroundings): TaskReference[] {
  const to = (id: Spanned<string>) => ({ ...plan.resolve(id), name: undefined, span });
  // "Tasks 2.x" means 2.1, 2.2 and so on.
  const stem = /^(.+\.)x$/i.exec(first.value)?.[1];
  const members =
    stem && !plan.has(first.value) ? plan.earlier().filter((id) => id.startsWith(stem)) : [];
  if (members.length > 0) return unwritten(members, span);
  if (!last) {
    const name = /^ *[:：] *(\S.*)/.exec(rest)?.[1];
    return [
      name
        ? { ...to(first), name: plainText(name), span: { ...span, end: span.end + rest.length } }
        : to(first),
    ];
  }
  const hyphenated = `${first.value}-${last.value}`;
  if (plan.has(hyphenated))
    return [to({ value: hyphenated, span: { start: first.span.start, end: span.end } })];
  const [from, until] = [to(first), to(last)];
  const inner = plan.between(from.id, until.id) ?? counted(from.id, until.id);
  return [from, ...unwritten(inner, span), until];
}

/** The ids strictly between `2.1` and `2.4`, by counting. */
function counted(first: string, last: string): string[] {
  const [, stem = '', from = ''] = /^(.*?)(\d+)$/.exec(first) ?? [];
  const length = Number(last.slice(stem.length)) - Number(from) - 1;
  if (!from || !last.startsWith(stem) || !(length <= MAX_TASKS)) return [];
  return Array.from(
    { length },
    (_, index) => stem + String(Number(from) + index + 1).padStart(from.length, '0'),
  );
}

const MENTION = new RegExp(`(?<![A-Za-z])(?:${REFERENCE_WORD}${TASK_ID}|${SPECKIT_ID})`, 'i');
const TASK_LEAD = /^task +/i;
const WHOLE_ID = new RegExp(`^(?:${TASK_ID}|${LETTER_ID})$`);
const BY_PHASE = new RegExp(`^${PHASE}`, 'i');
const ALL_EARLIER = new RegExp(`^(?:${wholeWord(ALL_EARLIER_PHRASES)}|all$)`, 'i');
const PREVIOUS = new RegExp(`^${wholeWord(PREVIOUS_TASK_PHRASES)}`, 'i');

/**
 * Parses a dependency list. Unless `strict`, an item that names no task is ignored, since it may be
 * a package or a remark.
 */
function readReferences(
  value: string,
  offset: number,
  plan: Surroundings,
  strict: boolean,
): TaskReference[] {
  const items = referenceItems(plan.countsSteps ? asTasks(value, plan) : value, offset);
  const span = { start: items[0]?.span.start ?? offset, end: items.at(-1)?.span.end ?? offset };
  const whole = plainText(value.slice(span.start - offset, span.end - offset));
  if (items.length > 1 && plan.hasExactName(whole))
    return [{ id: undefined, idSpan: undefined, name: whole, span }];

  let [inProse, inList] = [false, false];
  return items.flatMap((item) => {
    // Cursor's ids are words, such as `add-route`.
    const word = item.value.replace(TASK_LEAD, '');
    if (plan.has(word) && !WHOLE_ID.test(word)) {
      const idSpan = spanAt(item.span.end - word.length, word);
      return { id: word, idSpan, name: undefined, span: item.span };
    }
    const written = writtenId(item);
    // In "Tasks 3 and 4 must be done", the list continues into the sentence.
    const listed = inList && written !== undefined && plan.isEarlier(written.first.value);
    inList = false;
    if (written && (listed || meansTask(written, plan, strict, inProse))) {
      inProse = written.rest !== '';
      inList = !inProse;
      // "Phase 7 Task 2" in the plan of phase 9 is a task of another plan.
      const { phase, first } = written;
      return phase && !plan.isInPhase(first.value, phase) ? [] : referencesTo(written, plan);
    }
    const name = plainText(item.value);
    const references = plan.hasExactName(name) ? [] : inWords(item, plan);
    if (references.length > 0) return references;
    if ((strict && !inProse) || plan.hasName(name))
      return { id: undefined, idSpan: undefined, name, span: item.span };
    inProse = true;
    return [];
  });
}

/** Rewrites "Step 2" as "Task 2", preserving offsets. A phase that contains steps stays a phase. */
const asTasks = (value: string, plan: Surroundings) =>
  value.replace(/\b(step|phase)s?(?= ?(\d+(?:\.\d+)*))/gi, (word, unit: string, id: string) =>
    plan.has(id) && (/step/i.test(unit) || plan.inPhase(id).length === 0)
      ? 'Task'.padEnd(word.length)
      : word,
  );

/** Without the word "Task", a number may be a version or a count. */
function meansTask(
  { hasTaskWord, first, rest }: WrittenId,
  plan: Surroundings,
  strict: boolean,
  inProse: boolean,
): boolean {
  const known = plan.has(plan.resolve(first).id);
  const numbered = /\d/.test(first.value);
  if (hasTaskWord) return numbered || known || rest === '';
  if (known && /\d\D|\D\d/.test(first.value)) return true;
  if (rest !== '') return known && /^ *[:：—–]|^ +-+ /.test(rest);
  if (known) return strict || !inProse;
  const plausible = strict || /^T?-?\d/.test(first.value) || plan.isAlike(first.value);
  return plausible && !inProse && !plan.hasExactName(first.value);
}

/** "All previous tasks", "Phase 2", or a task named within a sentence. */
function inWords({ value, span }: Spanned<string>, plan: Surroundings): TaskReference[] {
  const at = value.search(MENTION);
  const mentioned =
    at < 0
      ? undefined
      : writtenId({ value: value.slice(at), span: spanAt(span.start + at, value.slice(at)) });
  if (mentioned) return referencesTo({ ...mentioned, rest: '' }, plan);
  if (ALL_EARLIER.test(value)) return unwritten(plan.earlier(), span);
  if (PREVIOUS.test(value)) return unwritten(plan.earlier().slice(-1), span);
  return unwritten(plan.inPhase(BY_PHASE.exec(value)?.[1] ?? ''), span);
}

const IN_A_SENTENCE =
  /(\b(?:depends(?: +on)?|deps?|blocked +by|requires|after)[*:]{0,3} +|(?<!不)(?:依赖于?|依賴|依存)[:： ]*|[(（](?=[^()（）]{4,80}(?:に依存|完了後|完成后)[)）]))(T-?\d{3}[^;()）\]]*)/gi;

/** Spec Kit's "(depends on T012, T013)", which needs no colon. */
export function dependenciesInSentence(
  { text, start }: Line,
  plan: Surroundings,
  spend: Spend,
): Annotation[] {
  return [...text.matchAll(IN_A_SENTENCE)].flatMap(({ 1: label = '', 2: rest = '', index }) => {
    const value = spanAt(start + index + label.length, rest.trimEnd());
    const references = readReferences(rest, value.start, plan, false);
    spend(references.length, value);
    return references.length > 0
      ? { span: { start: start + index, end: value.end }, value, references, strict: false }
      : [];
  });
}

const LABELS = new Set([...STRICT_DEPENDENCY_LABELS, ...LOOSE_DEPENDENCY_LABELS]);
const isLabel = ({ label }: Field) => LABELS.has(label);

export function readAnnotations(
  lines: Line[],
  plan: Surroundings,
  spend: Spend,
  wanted = isLabel,
): Annotation[] {
  return lines.flatMap((line, index) =>
    labelsOf(line)
      .filter(wanted)
      .flatMap((field) => {
        const strict = !LOOSE_DEPENDENCY_LABELS.includes(field.label);
        if (!strict && plan.isAlone) return [];
        const parts = field.value
          ? [{ text: field.value, start: field.valueStart }]
          : valueUnder(lines, index).map(afterBullet);
        const references = parts.flatMap(({ text, start }) =>
          saysNoDependencies(text) ? [] : readReferences(text, start, plan, strict),
        );
        const none = parts.length > 0 && parts.every(({ text }) => saysNoDependencies(text));
        if (references.length === 0 && !none && !strict) return [];
        const last = parts.at(-1);
        const end = last ? last.start + last.text.length : field.end;
        const span = { start: field.start, end };
        spend(references.length, span);
        return { span, value: { start: parts[0]?.start ?? end, end }, references, strict };
      }),
  );
}

const STARTS_WITH_TASK = new RegExp(`^${REFERENCE_WORD}\\d`, 'i');

/**
 * The value of a label that has nothing beside it: the list below, or a single line that names a
 * task or says "none".
 */
function valueUnder(lines: Line[], index: number): Line[] {
  const next = lines[index + 1];
  const answers =
    next &&
    !next.text.startsWith('*') &&
    !BULLET.test(next.text) &&
    (STARTS_WITH_TASK.test(next.text) || saysNoDependencies(next.text));
  // A bullet with its own dependency label is read separately.
  return answers ? [next] : listUnder(lines, index).filter((line) => !labelsOf(line).some(isLabel));
}

function afterBullet({ text, start }: Line) {
  const { length } = BULLET.exec(text)?.[0] ?? '';
  return { text: text.slice(length), start: start + length };
}

/** The plan's tasks, seen from the one whose references are being read. */
export type Surroundings = ReturnType<ReturnType<typeof surroundingsIn>>;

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
) {
  const positions = new Map(sections.map(({ id }, index) => [id, index]));
  const names = groupBy(sections, ({ name }) => comparable(name));
  const leaves = sections.filter(isLeaf);
  const phases = groupBy(leaves, ({ phase }) => phaseOf(phase?.value));
  phases.delete('');
  const groups = sections.map((section) => ({ ...section, leaves: [] }));
  const named = { ...EMPTY_PLAN, groups };

  return (section: Section) => {
    const isEarlier = ({ body }: { body: Span }) => body.end <= section.body.start;
    const earlierOf = (others: Section[]) => others.filter(isEarlier).map(({ id }) => id);
    const hasExactName = (name: string) =>
      names.get(comparable(name))?.some((other) => other !== section) ?? false;
    return {
      /** The task is the only one in its file, so any tasks that it mentions are in other files. */
      isAlone: sections.length === 1 && prose.startsWith('# ', section.heading.start),
      /** The plan's tasks are called steps or phases. */
      countsSteps: format === 'steps',
      has: (id: string) => positions.has(id),
      isEarlier: (id: string) => (positions.get(id) ?? Infinity) < (positions.get(section.id) ?? 0),
      /** Whether an id is spelled as this task's is: `B1` beside `A2`, but not `S3` beside `4`. */
      isAlike: (id: string) => shapeOf(id) === shapeOf(section.id),
      /** Takes `T3` for task 3, where no task has the id `T3`. */
      resolve({ value, span }: Spanned<string>) {
        const bare = value.replace(/^T-?/, '');
        const id = !positions.has(value) && positions.has(bare) ? bare : value;
        return { id, idSpan: { start: span.end - id.length, end: span.end } };
      },
      /** The tasks written between two, if both exist. */
      between(from: string, to: string) {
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
      isInPhase: (id: string, phase: string) =>
        [title, sections[positions.get(id) ?? -1]?.phase?.value].some(
          (heading) => phaseOf(heading) === phaseKey(phase),
        ),
      inPhase: (id: string) => earlierOf(phases.get(phaseKey(id)) ?? []),
      hasExactName,
      /** One word could be a package, so only a phrase may match an earlier task loosely. */
      hasName(name: string) {
        if (hasExactName(name)) return true;
        const [only, other] = /\p{L} \p{L}|\p{Lo}{2}/u.test(name) ? targetsNamed(named, name) : [];
        return only !== undefined && !other && isEarlier(only);
      },
    };
  };
}
