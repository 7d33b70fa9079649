import { lastObjectWith } from '../base/json';
import type { ClosingReport } from './agent';

const STATUSES = ['done', 'question', 'blocked'] as const;

const textOf = (value: unknown) => (typeof value === 'string' && value.trim()) || undefined;

/** The last closing report in an agent's words. Undefined if that one cannot be read. */
export function closingReportIn(text: string): ClosingReport | undefined {
  const fields = lastObjectWith(text, 'task_status') ?? {};
  const task_status = STATUSES.find((status) => status === fields.task_status);
  if (!task_status) return undefined;
  return {
    task_status,
    message: textOf(fields.message),
    concerns: [fields.concerns].flat().flatMap((concern) => textOf(concern) ?? []),
    notes: textOf(fields.notes),
    commit_message: textOf(fields.commit_message),
  };
}
