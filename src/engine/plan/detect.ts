import { readDocument } from './read/document';
import { isPlan } from './read/is-plan';
import { isTooLong } from './read/limits';

/** A text past the limit is judged by this much of it. */
const SAMPLE_LENGTH = 500_000;

/** Whether Markdown is worth reading as a plan. Loads no Markdown parser. */
export const looksLikePlan = (text: string): boolean =>
  isPlan(readDocument(isTooLong(text) ? text.slice(0, SAMPLE_LENGTH) : text));
