// Reads the closing report with which an agent ends its turn.
import { stripVTControlCharacters } from 'node:util';
import { unique } from '../base/collections';
import { fieldsOf, lastObjectWith } from '../base/json';
import type { ClosingReport } from './agent';

const STATUSES = ['done', 'question', 'blocked'] as const;
/** The most items of each list that are kept. The job's log has the whole report. */
const MOST_ITEMS = 50;

const textOf = (value: unknown) => (typeof value === 'string' && value.trim()) || undefined;
/** Agents often write a single item where a list is expected. */
const itemsOf = (value: unknown): unknown[] => [value ?? []].flat().slice(0, MOST_ITEMS);

/**
 * Returns the last closing report in an agent's output, or undefined if that report is malformed.
 */
export function closingReportIn(text: string): ClosingReport | undefined {
  const fields = lastObjectWith(text, 'task_status') ?? {};
  const task_status = STATUSES.find((name) => name === textOf(fields.task_status)?.toLowerCase());
  if (!task_status) return undefined;
  const needs = unique(itemsOf(fields.needs).flatMap(taskIdsIn));
  const new_tasks = itemsOf(fields.new_tasks).flatMap(proposedTaskIn);
  return {
    task_status,
    message: textOf(fields.message),
    concerns: itemsOf(fields.concerns).flatMap((concern) => textOf(concern) ?? []),
    notes: textOf(
      itemsOf(fields.notes)
        .flatMap((note) => textOf(note) ?? [])
        .join('\n'),
    ),
    commit_message: textOf(fields.commit_message),
    ...(needs.length > 0 && { needs }),
    ...(new_tasks.length > 0 && { new_tasks }),
  };
}

/** Accepts `2`, `"2"`, `"Task 2"` and `"1, 2"`. */
const taskIdsIn = (value: unknown): string[] =>
  (typeof value === 'number' ? String(value) : (textOf(value) ?? ''))
    .split(',', MOST_ITEMS)
    .flatMap((id) => id.trim().replace(/^(tasks?\s+|#)/i, '') || []);

const LONGEST_NAME = 120;

/** A proposal that lacks its name or its text gets it from the other. */
function proposedTaskIn(item: unknown): NonNullable<ClosingReport['new_tasks']> {
  const fields = fieldsOf(item);
  const name = textOf(fields.name) ?? textOf(fields.title);
  const text = textOf(fields.text) ?? textOf(fields.description) ?? textOf(item) ?? name;
  if (!text) return [];
  // The name becomes a heading in the plan, so it must be one short line of whole words.
  const line = `${(name ?? text).split(/[\r\n]/, 1)[0]} `.slice(0, LONGEST_NAME);
  return [{ name: line.replace(/\S*$/, '').trim() || 'A proposed task', text }];
}

const QUOTES = String.raw`[\\"'“”‘’*\x60]{0,3}`;
const KEY = String.raw`${QUOTES}task[-_]?status${QUOTES}\s*(?::|=>?)\*{0,2}`;
/**
 * Matches lines that were meant as a report, even if a shell or a language changed their quotes.
 */
const MEANT_AS_REPORT = [
  /^\s*(\{.*)?"task_status"\s*:/,
  new RegExp(String.raw`${KEY}\s*${QUOTES}(blocked|question)\b`, 'i'),
  new RegExp(String.raw`^\s*\{\s*${KEY}(?!\s*${QUOTES}done\b)`, 'i'),
  new RegExp(
    String.raw`^\s*\{\s*${QUOTES}status${QUOTES}\s*:\s*${QUOTES}(blocked|question)\b`,
    'i',
  ),
];

/**
 * Reads one line of a script's output. A script that exits with 0 and gives no report is done, so a
 * malformed report counts as `blocked`: ignoring it would land unfinished work.
 */
export function reportInLine(output: string): ClosingReport | undefined {
  if (!/status/i.test(output)) return undefined;
  const line = stripVTControlCharacters(output);
  if (isInSentence(line)) return undefined;
  const report = /\}\W*$/.test(line.slice(-20)) ? closingReportIn(line) : undefined;
  if (report || !MEANT_AS_REPORT.some((pattern) => pattern.test(line))) return report;
  const rule = 'It must be one line of JSON, whose task_status is done, question or blocked';
  const message = `Its closing report cannot be read. ${rule}:\n${line.trim()}`;
  return { task_status: 'blocked', message, concerns: [] };
}

/** Whether the line only mentions a report, as in `Print {…} when you are done.` */
const isInSentence = (line: string) =>
  /^[^{]*[a-z] `?\{/i.test(line) && /^\}`?,? [a-z]/.test(line.slice(line.lastIndexOf('}')));
