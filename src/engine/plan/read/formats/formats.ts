import type { ChecklistFormat } from './checklist-format';
import { kiro } from './kiro';
import { speckit } from './speckit';
import { BOLD_FORMATS, taskList } from './task-list';

/** Every layout but task headings. The first that fits a plan reads it. */
export const FORMATS: ChecklistFormat[] = [speckit, taskList, kiro, ...BOLD_FORMATS];
