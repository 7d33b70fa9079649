import { InsertTextFormat, MarkupKind, type CompletionItem } from 'vscode-languageserver';
import { lineStart } from '../../../engine/plan/read/markdown/lines';
import { TASK_WORD } from '../../../engine/plan/read/markdown/task-heading';
import { toRange } from '../../convert';
import type { OpenFile } from '../../open-files';
import { yamlBlockAt } from '../../yaml-block';
import { listedPaths } from './paths';
import { settings } from './settings';
import { snippets } from './snippets';
import type { Suggestion } from './suggestion';
import { taskReferences } from './task-references';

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
