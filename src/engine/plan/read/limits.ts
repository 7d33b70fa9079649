import type { Span } from '../../base/text';

const MAX_BYTES = 16 * 1024 * 1024;
export const MAX_TASKS = 5000;
/** For one pair of braces or one range of ids. */
export const MAX_EXPANSION = 1000;
/** For all the paths and references of a plan, once expanded. */
const MAX_ENTRIES = 500_000;

/** Stops the reading. `parsePlan` turns it into the `too-large` diagnostic. */
export class TooLarge extends Error {
  constructor(
    readonly span: Span,
    message: string,
  ) {
    super(message);
  }
}

// No UTF-16 unit takes more than three bytes, so most texts need no counting.
export const isTooLong = (text: string) =>
  text.length * 3 > MAX_BYTES && Buffer.byteLength(text) > MAX_BYTES;

export function checkLength(text: string): void {
  const message = 'This plan is larger than 16 MB. Split it into several plans.';
  if (isTooLong(text)) throw new TooLarge({ start: 0, end: 0 }, message);
}

export function checkTaskCount(headings: { heading: Span }[]): void {
  const extra = headings[MAX_TASKS];
  const message = 'This plan has more than 5,000 tasks. Split it into several plans.';
  if (extra) throw new TooLarge(extra.heading, message);
}

export type Spend = (entries: number, span: Span) => void;

/**
 * Limits the total number of paths and references. The text's size does not, since a short line can
 * expand to thousands.
 */
export function entryAllowance(): Spend {
  let left = MAX_ENTRIES;
  return (entries, span) => {
    left -= entries;
    const message =
      'This plan names more than 500,000 paths and dependencies. Name folders and groups instead, or split it.';
    if (left < 0) throw new TooLarge(span, message);
  };
}
