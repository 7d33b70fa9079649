import { slice } from '../../../base/text';
import { TAGS } from '../markdown/task-heading';
import { batchesByMark, isNested, listLayout } from './list-format';
import type { Format, Layout, Outline } from './plan-format';
import { isLeaf, type Section } from './section';
import { specKitItems } from './signs';

const marks = new RegExp(`^[*~\`\\]:.]*\\s*${TAGS}`);

/** GitHub Spec Kit: `- [ ] T012 [P] [US1] Create the model in src/user.py`, under phase headings. */
export const speckit: Format = {
  name: 'speckit',
  read(outline) {
    const layout = listLayout(outline, specKitItems(outline.document.lines), {
      holds: isNested,
      marks,
    });
    return layout && inOrder(outline, layout.sections);
  },
};

/** Older Spec Kit files give each task a heading. */
export const speckitHeadings: Format = {
  name: 'speckit',
  read: (outline) =>
    outline.headed.length > 0 &&
    outline.headings.every(({ task }) => !task || (!task.hasTaskWord && /^T\d{3}/.test(task.id)))
      ? inOrder(outline, outline.headed)
      : undefined,
};

const inOrder = ({ document }: Outline, sections: Section[]): Layout => ({
  sections,
  pathsInProse: true,
  batches: batchesByMark(sections.filter(isLeaf), ({ heading }) =>
    /\[P\]/i.test(slice(document.prose, heading)),
  ),
});
