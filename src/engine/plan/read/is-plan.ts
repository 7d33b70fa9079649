import type { Document } from './document';
import { findExecutionMode } from './execution-mode';
import { kiro } from './kiro';
import { speckit } from './speckit';
import { readTaskTitle } from './task-heading';
import * as vocabulary from './vocabulary';
import { anyOf, wholeWord } from './words';

const HEADING = /^ {0,3}#{1,6}[ \t](.{1,200})|^(\S.{0,200})\n {0,3}(?:={3}|-{3})/gm;
const PLAN_TITLE = new RegExp(wholeWord(vocabulary.PLAN_TITLE_WORDS), 'i');
const OTHER_DOCUMENT = new RegExp(wholeWord(vocabulary.OTHER_DOCUMENT_WORDS), 'i');
const PLAN_LABEL = new RegExp(
  `^[-+*_ \\t]{0,12}${anyOf([
    ...vocabulary.FILES_LABELS,
    ...vocabulary.STRICT_DEPENDENCY_LABELS,
    ...vocabulary.REQUIREMENTS_LABELS.map((label) => `_${label}`),
    ...['depends on', 'blocked by'],
  ])}[*_]{0,2}[:：]`,
  'im',
);

/** Lessons number their tasks and READMEs their to-dos, so tasks alone do not make a plan. */
export function isPlan(document: Document): boolean {
  const { prose } = document;
  if (findExecutionMode(document) || speckit.findItems(prose).length > 0) return true;
  const titles = [...prose.matchAll(HEADING)].map((match) => (match[1] ?? match[2] ?? '').trim());
  const others = titles.filter((title) => !readTaskTitle(title, 0));
  const hasTaskHeadings = others.length < titles.length;
  if (!hasTaskHeadings && kiro.findItems(prose).length === 0) return false;
  if (PLAN_LABEL.test(prose)) return true;
  const [title = ''] = others;
  if (PLAN_TITLE.test(title) && !OTHER_DOCUMENT.test(title)) return true;
  return hasTaskHeadings && !others.some((other) => OTHER_DOCUMENT.test(other));
}
