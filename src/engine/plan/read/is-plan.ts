import { slice } from '../text';
import type { Document } from './document';
import { kiro } from './kiro';
import { speckit } from './speckit';
import { readTaskTitle } from './task-heading';
import { taskList } from './task-list';
import {
  FILES_LABELS,
  OTHER_DOCUMENT_WORDS,
  PLAN_TITLE_WORDS,
  REQUIREMENTS_LABELS,
  STRICT_DEPENDENCY_LABELS,
} from './vocabulary';
import { anyOf, wholeWord } from './words';

const HEADING = /^ {0,3}#{1,6}(?!#)(.{1,200})|^(\S.{0,200})\n {0,3}(?:={3}|-{3})/gm;
const PLAN_TITLE = new RegExp(wholeWord(PLAN_TITLE_WORDS), 'i');
const OTHER_DOCUMENT = new RegExp(wholeWord(OTHER_DOCUMENT_WORDS), 'i');
const LABELS = [
  ...FILES_LABELS,
  ...STRICT_DEPENDENCY_LABELS,
  'depends on',
  'blocked by',
  ...REQUIREMENTS_LABELS.map((label) => `_${label}`),
];
const PLAN_LABEL = new RegExp(`^[-+*_ \\t]{0,12}${anyOf(LABELS)}[*_]{0,2}[:：]`, 'im');
const OUR_MODE = /\bmode *: *["']?(?:solo|team)\b|\bworkstreams *:/i;

/** Lessons number their tasks and READMEs their to-dos, so tasks alone do not make a plan. */
export function isPlan({ source, prose, executionMode }: Document): boolean {
  if (executionMode && OUR_MODE.test(slice(source, executionMode.yaml))) return true;
  const titles = [...prose.matchAll(HEADING)].map((match) => (match[1] ?? match[2] ?? '').trim());
  const tasks = titles.map((title) => readTaskTitle(title, 0));
  const others = titles.filter((_, index) => !tasks[index]);
  if (
    tasks.some((task) => task?.hasTaskWord) &&
    !others.some((title) => OTHER_DOCUMENT.test(title))
  )
    return true;
  if (speckit.findItems(prose).length > 0) return true;
  if (
    !tasks.some(Boolean) &&
    [kiro, taskList].every((format) => format.findItems(prose).length === 0)
  )
    return false;
  const [title = ''] = titles;
  return (
    executionMode !== undefined ||
    PLAN_LABEL.test(prose) ||
    (PLAN_TITLE.test(title) && !OTHER_DOCUMENT.test(title))
  );
}
