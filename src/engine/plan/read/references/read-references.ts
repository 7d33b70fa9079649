import type { Spanned } from '../../../base/text';
import type { TaskReference } from '../../plan';
import { spanAt } from '../markdown/lines';
import { LETTER_ID, PHASE, SPECKIT_ID, TASK_ID } from '../markdown/task-heading';
import { plainText, wholeWord } from '../patterns';
import { ALL_EARLIER_PHRASES, PREVIOUS_TASK_PHRASES } from '../vocabulary';
import { referencesTo, unwritten, writtenId, type WrittenId } from './id-references';
import { REFERENCE_WORD, referenceItems } from './reference-items';
import type { Surroundings } from './surroundings';

const MENTION = new RegExp(`(?<![A-Za-z])(?:${REFERENCE_WORD}${TASK_ID}|${SPECKIT_ID})`, 'i');
const TASK_LEAD = /^task +/i;
const WHOLE_ID = new RegExp(`^(?:${TASK_ID}|${LETTER_ID})$`);
const BY_PHASE = new RegExp(`^${PHASE}`, 'i');
const ALL_EARLIER = new RegExp(`^(?:${wholeWord(ALL_EARLIER_PHRASES)}|all$)`, 'i');
const PREVIOUS = new RegExp(`^${wholeWord(PREVIOUS_TASK_PHRASES)}`, 'i');

/** Unless `strict`, whatever names no task is passed over: it may be a package or a remark. */
export function readReferences(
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
    // In "Tasks 3 and 4 must be done", the list goes on into the sentence.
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

/** "Step 2" as "Task 2", with offsets kept. A phase that holds steps stays a phase. */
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
