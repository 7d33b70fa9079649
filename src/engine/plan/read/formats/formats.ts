import { bmad, checklist, numberedList } from './checklist';
import { cursor } from './cursor';
import { gsd } from './gsd';
import { BOLD_TASKS, kiro, openspec, speckit, speckitHeadings, taskList } from './lists';
import { taskHeadings, type Format, type NamedLayout, type Outline } from './plan-format';
import { stepHeadings } from './step-headings';
import { taskMasterJson, taskMasterText } from './task-master';

/** The first format that matches a file is used, so the most distinctive come first. */
const FORMATS: Format[] = [
  taskMasterJson,
  taskMasterText,
  cursor,
  gsd,
  bmad,
  speckit,
  openspec,
  taskList,
  kiro,
  speckitHeadings,
  taskHeadings,
  ...BOLD_TASKS,
  stepHeadings,
  checklist,
  numberedList,
];

export function findLayout(outline: Outline): NamedLayout {
  for (const { name, read } of FORMATS) {
    const layout = read(outline);
    if (layout) return { name, ...layout };
  }
  return { name: 'markdown', sections: [] };
}
