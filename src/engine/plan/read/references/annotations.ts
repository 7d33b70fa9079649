import type { Annotation } from '../../plan';
import type { Spend } from '../limits';
import { BULLET, labelsOf, listUnder } from '../markdown/fields';
import { spanAt, type Field, type Line } from '../markdown/lines';
import { saysNoDependencies } from '../none';
import { LOOSE_DEPENDENCY_LABELS, STRICT_DEPENDENCY_LABELS } from '../vocabulary';
import { readReferences } from './read-references';
import { REFERENCE_WORD } from './reference-items';
import type { Surroundings } from './surroundings';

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

export function readAnnotations(lines: Line[], plan: Surroundings, spend: Spend): Annotation[] {
  return lines.flatMap((line, index) =>
    labelsOf(line)
      .filter(isLabel)
      .flatMap((field) => {
        const strict = STRICT_DEPENDENCY_LABELS.includes(field.label);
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

/** The list under a label with nothing beside it, or the one line that plainly answers it. */
function valueUnder(lines: Line[], index: number): Line[] {
  const next = lines[index + 1];
  const answers =
    next &&
    !next.text.startsWith('*') &&
    !BULLET.test(next.text) &&
    (STARTS_WITH_TASK.test(next.text) || saysNoDependencies(next.text));
  // A bullet with a label of its own is read in its turn.
  return answers ? [next] : listUnder(lines, index).filter((line) => !labelsOf(line).some(isLabel));
}

function afterBullet({ text, start }: Line) {
  const { length } = BULLET.exec(text)?.[0] ?? '';
  return { text: text.slice(length), start: start + length };
}
