import { readDocument } from './read/document';
import { isPlan } from './read/is-plan';

/** Whether Markdown is worth reading as a plan. Loads no Markdown parser. */
export const looksLikePlan = (text: string): boolean => isPlan(readDocument(text));
