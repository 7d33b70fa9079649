import type { CompletionItem } from 'vscode-languageserver';
import type { Span } from '../../../engine/base/text';

export interface Suggestion extends Pick<
  CompletionItem,
  'label' | 'kind' | 'detail' | 'labelDetails' | 'filterText'
> {
  /** What it replaces. */
  span: Span;
  /** By default, the label. */
  text?: string;
  markdown?: string;
  isSnippet?: boolean;
  /** There is more to choose once it is accepted, as after a folder. */
  continues?: boolean;
}
