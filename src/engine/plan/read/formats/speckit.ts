import { slice } from '../../../base/text';
import { SPECKIT_ID, TAGS } from '../markdown/task-heading';
import { itemFinder } from './checklist';
import { batchesByMark, type ChecklistFormat } from './checklist-format';

/** GitHub Spec Kit: `- [ ] T012 [P] [US1] Create the model in src/user.py`, under phase headings. */
export const speckit: ChecklistFormat = {
  name: 'speckit',
  unmistakable: true,
  findItems: itemFinder(`(?:\\[\\w{1,6}\\] ){0,3}(?:\\*\\*|~~|[\\[\`]){0,2}(${SPECKIT_ID})`),
  holds: (above, item) => item.line.indent > above.line.indent + 1,
  marks: new RegExp(`^[*~\`\\]:.]*\\s*${TAGS}`),
  batches: ({ prose }, leaves) =>
    batchesByMark(leaves, ({ heading }) => /\[P\]/i.test(slice(prose, heading))),
};
