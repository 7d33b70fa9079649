import { slice } from '../base/text';
import { FORMATS } from './read/formats/formats';
import { isTooLong } from './read/limits';
import { readDocument, type Document } from './read/markdown/document';
import { isAdjacent, type Line } from './read/markdown/lines';
import { readTaskTitle } from './read/markdown/task-heading';
import { anyOf, wholeWord } from './read/patterns';
import {
  FILES_LABELS,
  OTHER_DOCUMENT_WORDS,
  PLAN_TITLE_WORDS,
  REQUIREMENTS_LABELS,
  STRICT_DEPENDENCY_LABELS,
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

/** A text past the limit is judged by this much of it. */
const SAMPLE_LENGTH = 500_000;

/** Whether Markdown is worth reading as a plan. Loads no Markdown parser. */
export const looksLikePlan = (text: string): boolean =>
  isPlan(readDocument(isTooLong(text) ? text.slice(0, SAMPLE_LENGTH) : text));

/** Lessons number their tasks and READMEs their to-dos, so tasks alone do not make a plan. */
export function isPlan({ source, prose, lines, executionMode }: Document): boolean {
  if (executionMode && OUR_MODE.test(slice(source, executionMode.yaml))) return true;
  const titles = titlesIn(prose, lines);
  const hasTasks = titles.some((title) => readTaskTitle(title, 0));
  const isLabelled = () =>
    executionMode !== undefined || lines.some(({ text }) => PLAN_LABEL.test(text));
  if (hasTasks && isLabelled()) return true;
  const format = FORMATS.find(({ findItems }) => findItems(lines).length > 0);
  if (format?.unmistakable) return true;
  if (!hasTasks && !format) return false;
  const [title = ''] = titles;
  if (isLabelled() || (PLAN_TITLE.test(title) && !OTHER_DOCUMENT.test(title))) return true;
  return (
    titles.some((each) => readTaskTitle(each, 0)?.hasTaskWord) &&
    !titles.some((each) => OTHER_DOCUMENT.test(each) && !readTaskTitle(each, 0))
  );
}

function titlesIn(prose: string, lines: Line[]): string[] {
  const isUnderline = (line: Line | undefined, above: Line) =>
    line !== undefined && /^(?:={3,}|-{3,})$/.test(line.text) && isAdjacent(prose, above, line);
  return lines
    .filter(
      (line, index) =>
        line.indent < 4 && (line.text.startsWith('#') || isUnderline(lines[index + 1], line)),
    )
    .map(({ text }) => text.replace(/^#+ */, '').slice(0, 200));
}
