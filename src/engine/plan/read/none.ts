import { TASK_WORD } from './markdown/task-heading';
import { EXCEPTING_WORDS, NONE_WORDS, wholeWord } from './vocabulary';

const NONE = `^[\\s*_\`"(（]{0,4}${wholeWord(NONE_WORDS)}`;
const STARTS_WITH_NONE = new RegExp(`${NONE}(?![-./]\\w)`, 'i');
const ONLY_NONE = new RegExp(
  `${NONE}(?: (?:task )?(?:dependenc\\w+|deps|tasks?)|依赖)?[*_\`"]{0,4} *(?:$|[^\\p{L}\\p{N}\\s])`,
  'iu',
);
const EXCEPTION = new RegExp(wholeWord(EXCEPTING_WORDS), 'i');
const LIST_CONTINUES = new RegExp(
  `${NONE}[*_\`"]{0,4} *[,，、+&] *(?:${TASK_WORD}s? ?|T-?)?\\d`,
  'i',
);
const EMPTY = /^[`*]{0,2}(?:[-–—]|\[ *\])[`*]{0,2}(?: *[(（#].*)?$/;

/** "None", "No file changes". */
export const saysNoFiles = (text: string) => STARTS_WITH_NONE.test(text) || EMPTY.test(text);

/** "None (can start at once)", but not "No new packages", "None, Task 1" or "None, except Task 2". */
export const saysNoDependencies = (text: string) =>
  (ONLY_NONE.test(text) &&
    !LIST_CONTINUES.test(text) &&
    !EXCEPTION.test(text.replace(/[(（].*/, ''))) ||
  EMPTY.test(text);
