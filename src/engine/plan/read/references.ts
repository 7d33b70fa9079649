import type { Span, TaskReference } from '../plan';
import { MAX_TASKS } from './limits';
import { spanAt } from './source';
import { TASK_ID, TASK_WORD } from './task-heading';
import { asideEnd } from './tokens';
import {
  ALL_EARLIER_PHRASES,
  JOINING_WORDS,
  PHASE_WORDS,
  PREVIOUS_TASK_PHRASES,
  RANGE_WORDS,
} from './vocabulary';
import { anyOf, plainText, wholeWord } from './words';

/** The plan's tasks, seen from the one whose references are being read. */
export interface Surroundings {
  /** The position of each task and group, in written order. */
  positions: Map<string, number>;
  between(from: string, to: string): string[];
  earlier(): string[];
  inPhase(id: string): string[];
  hasName(name: string): boolean;
}

const ID = `(?:${TASK_ID}|[A-Z])(?![A-Za-z\\d]|\\.\\d)`;
const WORD = `${TASK_WORD}(?:s|n)?[ \\t#]{0,4}`;
const TO = ` ?(?:[-–—~～]|\\.{2,3}|${wholeWord(RANGE_WORDS)}) ?`;
const PHASE = `${anyOf(PHASE_WORDS)} ?(${ID})`;
const BY_ID = new RegExp(
  `^(?:${PHASE}[ ,]{1,2}(?=${WORD}))?(${WORD}|#)?(${ID})(?:${TO}(?:${WORD})?(${ID}))?`,
  'id',
);
const MENTION = new RegExp(`(?<![A-Za-z])${WORD}${TASK_ID}`, 'i');
const BY_PHASE = new RegExp(`^${PHASE}`, 'i');
const ALL_EARLIER = new RegExp(`^(?:${wholeWord(ALL_EARLIER_PHRASES)}|all$)`, 'i');
const PREVIOUS = new RegExp(`^${wholeWord(PREVIOUS_TASK_PHRASES)}`, 'i');
const ITEM = /[^,，、;；+&[\]]+/g;
const JOINED = new RegExp(
  `(?:${wholeWord(JOINING_WORDS)}|/)(?= ?(?:${WORD})?${TASK_ID})|^ ?and `,
  'gi',
);

/** Reads "Tasks 1-3, 5 (why) and Set up". Unless `strict`, what names no task is passed over. */
export function readReferences(
  value: string,
  offset: number,
  plan: Surroundings,
  strict: boolean,
): TaskReference[] {
  const text = withoutComments(value).replace(JOINED, (word) => ','.padEnd(word.length));
  let inProse = false;
  let afterTaskWord = false;
  return [...text.matchAll(ITEM)].flatMap((match) => {
    const item = match[0].trim().replace(/[.。]$/, '');
    const span = spanAt(offset + match.index + match[0].indexOf(item), item);
    if (!/[\p{L}\p{N}]/u.test(item)) return [];
    const byId = BY_ID.exec(item);
    if (byId) {
      const [whole, , word, id = '', last] = byId;
      const alone = whole.length === item.length;
      const known = plan.positions.has(id);
      const numbered = /\d/.test(id);
      if (
        word
          ? numbered || known || alone
          : (known && (numbered || alone) && (alone || !inProse)) ||
            (alone && (strict || afterTaskWord))
      ) {
        afterTaskWord ||= Boolean(word);
        inProse ||= !alone;
        return last && (/\d/.test(last) || !numbered)
          ? range(byId, span, plan)
          : single(byId, item, span);
      }
    }
    const members = ALL_EARLIER.test(item)
      ? plan.earlier()
      : PREVIOUS.test(item)
        ? plan.earlier().slice(-1)
        : plan.inPhase(BY_PHASE.exec(item)?.[1] ?? '');
    if (members.length > 0)
      return members.map((id) => ({ id, idSpan: undefined, name: undefined, span }));
    const mention = MENTION.exec(item);
    const mentioned = mention && BY_ID.exec(item.slice(mention.index));
    if (mentioned) {
      const at = spanAt(span.start + mention.index, mentioned[0]);
      return mentioned[4] ? range(mentioned, at, plan) : single(mentioned, mentioned[0], at);
    }
    const name = plainText(item);
    if ((strict && !inProse) || plan.hasName(name))
      return [{ id: undefined, idSpan: undefined, name, span }];
    return [];
  });
}

/** Blanks parentheses, marks and what follows a full stop. */
function withoutComments(value: string): string {
  let text = value;
  for (let at; (at = text.search(/[(（]/)) >= 0;) {
    const end = asideEnd(text, at);
    text = text.slice(0, at) + ' '.repeat(end - at) + text.slice(end);
  }
  return text
    .replace(/(?:\.\s|。|\s#\s|<!--).*/, '')
    .replace(/[*`"“”]|(?<!\w)['_]|['_](?!\w)/g, ' ');
}

function idSpanOf(match: RegExpExecArray, group: number, { start }: Span): Span {
  return spanAt(start + (match.indices?.[group]?.[0] ?? 0), match[group] ?? '');
}

function single(match: RegExpExecArray, item: string, span: Span): TaskReference[] {
  const idSpan = idSpanOf(match, 3, span);
  const name = /^ ?[:：] ?(\S.*)/.exec(item.slice(idSpan.end - span.start))?.[1];
  return [
    {
      id: match[3],
      idSpan,
      name: name && plainText(name),
      span: name ? span : { start: span.start, end: idSpan.end },
    },
  ];
}

function range(match: RegExpExecArray, item: Span, plan: Surroundings): TaskReference[] {
  const [whole, , , first = '', last = ''] = match;
  const span = spanAt(item.start, whole);
  const written = `${first}-${last}`;
  if (plan.positions.has(written)) {
    return [
      {
        id: written,
        idSpan: spanAt(idSpanOf(match, 3, item).start, written),
        name: undefined,
        span,
      },
    ];
  }
  const known = plan.positions.has(first) && plan.positions.has(last);
  const inner = known ? plan.between(first, last) : counted(first, last);
  return [
    { id: first, idSpan: idSpanOf(match, 3, item), name: undefined, span },
    ...inner.map((id) => ({ id, idSpan: undefined, name: undefined, span })),
    { id: last, idSpan: idSpanOf(match, 4, item), name: undefined, span },
  ];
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
