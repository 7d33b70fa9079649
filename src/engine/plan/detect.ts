import { slice } from '../base/text';
import { likenessToPlan } from './read/formats/signs';
import { isTooLong } from './read/limits';
import { readDocument, titlesIn, type Document } from './read/markdown/document';
import { readTaskTitle } from './read/markdown/task-heading';
import {
  anyOf,
  FILES_LABELS,
  OTHER_DOCUMENT_WORDS,
  PLAN_TITLE_WORDS,
  REQUIREMENTS_LABELS,
  STRICT_DEPENDENCY_LABELS,
  wholeWord,
} from './read/vocabulary';

const PLAN_TITLE = new RegExp(wholeWord(PLAN_TITLE_WORDS), 'i');
const OTHER_DOCUMENT = new RegExp(wholeWord(OTHER_DOCUMENT_WORDS), 'i');
const LABELS = [
  ...FILES_LABELS,
  ...STRICT_DEPENDENCY_LABELS,
  'depends on',
  'blocked by',
  ...REQUIREMENTS_LABELS.map((label) => `_${label}`),
];
const PLAN_LABEL = new RegExp(`^[-+*_ \\t]{0,12}${anyOf(LABELS)}[*_]{0,2}[:：]`, 'i');
const OUR_MODE = /\bmode *: *["']?(?:solo|team)\b|\bworkstreams *:/i;

/** The files that hold plans and are not Markdown: Task Master's. */
export const OTHER_PLAN_FILES = ['tasks.json', 'task_*.txt'];

export const isOtherPlanFile = (path: string) =>
  /(?:^|\/)(?:tasks\.json|task_[^/]*\.txt)$/.test(path);

const PLAN_PATH = /(?:^|[/._-])plan\.md$|\/plans\/[^/]+$|\/openspec\/changes\/.+\/tasks\.md$/i;

/** Only this much of an oversized text is examined. */
const SAMPLE_LENGTH = 500_000;

/**
 * Whether the editor should treat a file as a plan automatically. `path` has forward slashes. This
 * loads no Markdown parser.
 */
export const looksLikePlan = (text: string, path = ''): boolean =>
  isPlan(readDocument(isTooLong(text) ? text.slice(0, SAMPLE_LENGTH) : text), path);

/**
 * Whether a document is a plan. Numbered tasks are not enough, since tutorials and READMEs have
 * them too.
 */
export function isPlan(document: Document, path = ''): boolean {
  const { source, lines, executionMode } = document;
  if (executionMode && OUR_MODE.test(slice(source, executionMode.yaml))) return true;
  const titles = titlesIn(document);
  const [title = ''] = titles;
  const isCalledPlan = PLAN_PATH.test(path) || PLAN_TITLE.test(title);
  const isAnnounced = isCalledPlan && !OTHER_DOCUMENT.test(title);
  const isLabelled = () =>
    executionMode !== undefined || lines.some(({ text }) => PLAN_LABEL.test(text));
  const hasOnlyTasks = () =>
    titles.some((each) => readTaskTitle(each, 0)?.hasTaskWord) &&
    !titles.some((each) => OTHER_DOCUMENT.test(each) && !readTaskTitle(each, 0));
  const likeness = likenessToPlan(document);
  if (likeness === 'loose') return isAnnounced && !/(?:^|\/)readme[^/]*$/i.test(path);
  return likeness === 'likely'
    ? isAnnounced || isLabelled() || hasOnlyTasks()
    : likeness === 'sure';
}
