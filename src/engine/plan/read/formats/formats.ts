import { bmad } from './bmad';
import { checklist, numberedList } from './checklist';
import { cursor } from './cursor';
import { gsd } from './gsd';
import { kiro, openspec } from './kiro';
import { BOLD_TASKS, speckit, speckitHeadings, taskList } from './list-format';
import type { Format, NamedLayout, Outline } from './plan-format';
import { stepHeadings } from './step-headings';
import { taskHeadings } from './task-headings';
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
