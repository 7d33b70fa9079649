import type { CompletionItem } from 'vscode-languageserver';
import type { Span } from '../../../engine/api/basics';

export interface Suggestion extends Pick<
  CompletionItem,
  'label' | 'kind' | 'detail' | 'labelDetails' | 'filterText' | 'insertTextMode'
> {
  /** The text that accepting it replaces. */
  span: Span;
  /** The text to insert, if that is not the label. */
  text?: string;
  markdown?: string;
  isSnippet?: boolean;
  /** There is more to choose once it is accepted, as after a folder. */
  continues?: boolean;
}
