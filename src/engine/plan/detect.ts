import { slice } from '../base/text';
import type { Plan } from './plan';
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
/** The word must be the heading's subject, as in "Lab 3: Networks" but not "Export the dataset". */
const OTHER_DOCUMENT = new RegExp(
  `^\\P{L}*(?:\\S+ (?=tutorial|lab|workshop))?${wholeWord(OTHER_DOCUMENT_WORDS)} *(?:$|[\\d:：#(—–-])`,
  'iu',
);
const NOTE =
  '(?:design|spec|specification|rfc|adr|proposal|analysis|research|report|roadmap|tutorial)';
/** "Search design" and "RFC 12: Search" are notes, even in a folder of plans. */
const NOTE_TITLE = new RegExp(
  `^\\W*${NOTE}(?: notes?| doc\\w*)?[ \\d-]*[:—–]|\\b${NOTE}(?: notes?| doc\\w*)?\\W*$`,
  'i',
);
/** File names that suggest documentation. Such a file is a plan only if its tasks have labels. */
const NOTE_PATH =
  /(?:^|\/)(?:readme[^/]*|agents|claude|contributing|skill|(?:[^/]*[-_.])?design|(?:commands|prompts|templates)\/[^/]+)\.md$/i;
const LABELS = [...FILES_LABELS, ...STRICT_DEPENDENCY_LABELS, 'depends on', 'blocked by'].concat(
  REQUIREMENTS_LABELS.map((label) => `_${label}`),
);
const PLAN_LABEL = new RegExp(`^[-+*_ \\t]{0,12}${anyOf(LABELS)}[*_]{0,2}[:：]`, 'i');
const OUR_MODE = /\bmode *: *["']?(?:solo|team)\b|\bworkstreams *:/i;

/** The files that hold plans and are not Markdown: Task Master's and Ralph's. */
export const OTHER_PLAN_FILES = ['tasks.json', 'task_*.txt', 'prd.json'];
export const isOtherPlanFile = (path: string) =>
  /(?:^|\/)(?:tasks\.json|prd\.json|task_[^/]*\.txt)$/.test(path);

const PLAN_PATH = /(?:^|[/._-])(?:plan|tasks)\.md$|(?:^|\/)plans\/[^/]+$/i;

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
  const isNote = NOTE_PATH.test(path) || (NOTE_TITLE.test(title) && !PLAN_TITLE.test(title));
  const isAnnounced = (PLAN_PATH.test(path) || PLAN_TITLE.test(title)) && !isNote;
  const isLabelled = () =>
    executionMode !== undefined || lines.some(({ text }) => PLAN_LABEL.test(text));
  const hasOnlyTasks = () =>
    !NOTE_PATH.test(path) &&
    titles.some((each) => readTaskTitle(each, 0)?.hasTaskWord) &&
    !titles.some((each) => OTHER_DOCUMENT.test(each) && !readTaskTitle(each, 0));
  const likeness = likenessToPlan(document);
  if (likeness === 'likely') return isAnnounced || isLabelled() || hasOnlyTasks();
  return likeness === 'sure' || (likeness === 'loose' && isAnnounced);
}

/** Whether the tasks that were read may not be what the author meant as tasks. */
export const isGuessed = ({ text, tasks, isPlan, isGuess }: Plan, path = '') =>
  tasks.length > 0 &&
  (isGuess || ((!isPlan || NOTE_PATH.test(path)) && !looksLikePlan(text, path)));
