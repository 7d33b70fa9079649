import type { CompletionItem } from 'vscode-languageserver';
import type { Span } from '../../../engine/api/basics';

export interface Suggestion extends Pick<
  CompletionItem,
  'label' | 'kind' | 'detail' | 'labelDetails' | 'filterText' | 'insertTextMode'
> {
  /** The range of text that the suggestion replaces. */
  span: Span;
  /** The text to insert, if that is not the label. */
  text?: string;
  markdown?: string;
  isSnippet?: boolean;
  /** Whether to open the list again after the suggestion is accepted, as for a folder. */
  continues?: boolean;
}
