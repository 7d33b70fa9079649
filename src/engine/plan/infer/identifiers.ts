import { unique } from '../../base/collections';
import { quotedIn, cached } from '../scan';

/**
 * Matches multi-word identifiers such as `parsePlan`, `PlanError` or `MAX_TASKS`, which cannot be
 * English words.
 */
const COMPOUND = /\b(?:[A-Z]*[a-z\d]+[A-Z]|[A-Z]{2,}[a-z]{2}|_*[A-Za-z\d]+_[A-Za-z])\w*/g;

export const compoundsIn = (text: string) => unique(text.match(COMPOUND) ?? []);

export const identifiersIn = (text: string) => unique(text.match(/\b[A-Za-z_]\w{2,}/g) ?? []);

/** The code names in a task. A plain word counts only in backticks, or as a type or a call in code. */
export const namesIn = cached(
  (scan) =>
    new Set([
      ...compoundsIn(`${scan.name}\n${scan.prose}\n${scan.code}`),
      ...identifiersIn(
        quotedIn(scan)
          .filter((quote) => !quote.includes('/'))
          .join(' '),
      ),
      ...(scan.code.match(/\b[A-Z][a-z]{2,}\b|(?<![\w.])[a-z]{3,}(?=\()/g) ?? []),
    ]),
);

/**
 * Returns the same key for `due_on`, `dueOn` and `DUE_ON`. A single word keeps its case, so that
 * the type `Ledger` differs from the word `ledger`.
 */
export const keyOf = (name: string) =>
  /^[A-Za-z][a-z\d]*$/.test(name) ? name : name.replace(/[_-]/g, '').toLowerCase();
