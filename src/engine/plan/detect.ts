import { readDocument } from './read/document';
import { findExecutionMode } from './read/execution-mode';
import { readTaskTitle } from './read/task-heading';

/** Whether Markdown is worth reading as a plan. Loads no Markdown parser. */
export function looksLikePlan(text: string): boolean {
  const document = readDocument(text);
  for (const [, title = ''] of document.prose.matchAll(/^ {0,3}#{1,6}[ \t]+(.*)/gm)) {
    if (readTaskTitle(title, 0)) return true;
  }
  return findExecutionMode(document) !== undefined;
}
