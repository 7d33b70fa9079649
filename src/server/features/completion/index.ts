import { LABELS } from '../hover';
import {
  CompletionItemKind,
  InsertTextFormat,
  MarkupKind,
  type CompletionItem,
} from 'vscode-languageserver';
import { contains, lineEnding } from '../../../engine/api/basics';
import { lineStart, targetsOf, TASK_WORD, type Plan } from '../../../engine/api/plans';
import { toRange } from '../../convert';
import type { OpenFile, OpenPlan } from '../../open-files';
import { yamlBlockAt } from '../../yaml-cursor';
import { listedPaths } from './paths';
import { settings } from './settings';
import type { Suggestion } from './suggestion';
import { taskReferences } from './task-references';

/**
 * Returns the snippets for an empty line: a new task, the lines that the current task lacks, and an
 * Execution Mode block.
 */
function snippets({ plan }: OpenPlan, offset: number, before: string): Suggestion[] {
  const task = plan.tasks.find(({ body }) => contains(body, offset));
  const alone =
    /^(?:#+ ?|\*\*)?\w*$/.test(before) &&
    /^\s*?(?:\n|$)/.test(plan.text.slice(offset, offset + 100));
  if (
    !alone ||
    plan.format !== 'markdown' ||
    task?.codeBlocks.some(({ span }) => contains(span, offset))
  )
    return [];
  const snippet = (label: string, lines: string[], continues = false): Suggestion => ({
    label,
    markdown: LABELS[label],
    kind: CompletionItemKind.Snippet,
    filterText: `${lines[0]} ${label}`,
    text: lines.join(lineEnding(plan.text)),
    span: { start: offset - before.length, end: offset },
    isSnippet: true,
    continues,
  });
  const files = ['**Files:**', '- ${2|Create,Modify,Test,Delete|}: `${3:path}`'];
  // One `depends_on` makes a whole plan concurrent, so a snippet must not add the first one.
  const isAnnotated = plan.tasks.some(({ annotations }) => annotations.length > 0);
  const needs = isAnnotated ? ['**depends_on:** ${4:none}', ''] : [];
  return [
    snippet('New task', [
      `${nextHeading(plan)}: \${1:Name}`,
      '',
      ...files,
      '',
      ...needs,
      '- [ ] **Step 1: ${5:What to do}**',
    ]),
    ...(task && !task.filesList ? [snippet('Files', files)] : []),
    ...(task?.annotations.length === 0 ? [snippet('depends_on', ['**depends_on:** '], true)] : []),
    ...(task ? [snippet('check', ['**check:** `${1:command}`'])] : []),
    ...(task && !task.landsWith && task !== plan.tasks.at(-1)
      ? [snippet('lands_with', ['**lands_with:** '], true)]
      : []),
    ...(plan.executionModeSection
      ? []
      : [
          snippet('Execution Mode', ['## Execution Mode', '', '```yaml', 'mode: ${1:solo}', '```']),
        ]),
  ];
}

/**
 * Returns a heading for a new task, at the level of the last task and with the next free id: 3
 * after 2, or 1.3 after 1.2.
 */
function nextHeading(plan: Plan): string {
  const last = plan.tasks.at(-1);
  const marks =
    (last && /^#+/.exec(plan.text.slice(last.heading.start, last.idSpan.start))?.[0]) ?? '###';
  const [, series = '', number = '0'] = /^(.*?)(\d+)\D*$/.exec(last?.id ?? '') ?? [];
  const taken = new Set(targetsOf(plan).map(({ id }) => id));
  let next = Number(number) + 1;
  const idOf = (value: number) => series + String(value).padStart(number.length, '0');
  while (taken.has(idOf(next))) next++;
  return `${marks} Task ${idOf(next)}`;
}

export const TRIGGER_CHARACTERS = [' ', '`', '/', '['];

const AFTER_TASK_WORD = new RegExp(`${TASK_WORD}s? $`, 'iu');
const SUGGEST_AGAIN = { title: 'Suggest', command: 'editor.action.triggerSuggest' };

interface Request {
  trigger: string | undefined;
  snippets: boolean | undefined;
  /** Whether the editor has the command that opens the list again. */
  reopens: boolean;
}

export function complete(file: OpenFile, offset: number, request: Request): CompletionItem[] {
  return suggestions(file, offset, request.trigger).map((suggestion, index) => {
    const { span, text = suggestion.label, markdown, isSnippet, continues, ...item } = suggestion;
    const newText =
      isSnippet && !request.snippets
        ? text.replace(/\$\{\d+[:|]([^,}]*)[^}]*\}|\$\d+/g, '$1')
        : text;
    return {
      ...item,
      sortText: String(index).padStart(5, '0'),
      textEdit: { range: toRange(file.document, span), newText },
      ...(markdown && { documentation: { kind: MarkupKind.Markdown, value: markdown } }),
      ...(isSnippet && request.snippets && { insertTextFormat: InsertTextFormat.Snippet }),
      ...(continues && request.reopens && { command: SUGGEST_AGAIN }),
    };
  });
}

function suggestions(file: OpenFile, offset: number, trigger: string | undefined): Suggestion[] {
  const text = file.document.getText();
  const before = text.slice(lineStart(text, offset), offset);
  const block = yamlBlockAt(file, offset);
  // The space in "Task 2" must not close the list that is open.
  if (trigger === ' ' && !block && file.kind === 'plan' && AFTER_TASK_WORD.test(before))
    return taskReferences(file, offset, before);
  // A list that opened at every space would turn Enter into an unwanted completion.
  if (trigger === ' ' && !(block ? /[:,-] $/ : /(?:[:：]\**|,) $/).test(before)) return [];
  if (block) return settings(file, block, offset);
  if (file.kind === 'config') return [];
  const references = trigger === '`' || trigger === '/' ? [] : taskReferences(file, offset, before);
  if (references.length > 0) return references;
  return [...listedPaths(file, offset, before), ...(trigger ? [] : snippets(file, offset, before))];
}
