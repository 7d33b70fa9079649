import { slice } from '../../../base/text';
import type { Document } from '../markdown/document';
import type { Line } from '../markdown/lines';
import { wholeWord } from '../patterns';
import { BACKGROUND_WORDS, CHECKING_WORDS, WORK_WORDS } from '../vocabulary';

// What the formats share whose tasks are not called tasks.

/** Under an Execution Mode block that lists no tasks, the whole plan or each workstream is the task. */
export const allowsLooseTasks = ({ source, executionMode }: Document) =>
  !executionMode || /\btasks *:/.test(slice(source, executionMode.yaml));

const WORK = new RegExp(wholeWord(WORK_WORDS), 'i');
const BACKGROUND = new RegExp(wholeWord([...BACKGROUND_WORDS, ...CHECKING_WORDS]), 'i');

/** "Design decisions" and "Verification steps" number their parts too, which are not the work. */
export const isBackgroundTitle = (title: string) => BACKGROUND.test(title);

export const isWorkTitle = (title: string) => WORK.test(title) && !isBackgroundTitle(title);

export const LISTED_STEP = /^(?=\d{1,4}[.)] |\*\*(?:\d{1,4}\.|step \d))/i;

export function listedSteps({ lines }: Document): Line[] {
  let isWork = false;
  const steps = lines.filter(({ text, indent }) => {
    if (/^#{1,6} /.test(text)) isWork = !text.startsWith('# ') && isWorkTitle(text);
    return indent === 0 && LISTED_STEP.test(text) && (isWork || /^\*\*step/i.test(text));
  });
  // Under bold steps, a numbered list holds one step's details.
  const bold = steps.filter(({ text }) => text.startsWith('**'));
  return [bold, steps].find(({ length }) => length > 1) ?? [];
}
